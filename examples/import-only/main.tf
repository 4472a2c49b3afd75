provider "aws" {
  region = "us-east-1"
}

# terrane plan -import-only -imports=imports/audit.tf -out=imports.plan
# terrane apply -import-only imports.plan

# Made in the console, with no retention. The run imports it as it is, and reports the difference.
resource "aws_cloudwatch_log_group" "audit" {
  name              = "/audit"
  retention_in_days = 365
}

# An ordinary apply would create this one. An import-only run does not.
resource "aws_cloudwatch_log_group" "reports" {
  name = "/reports"
}
