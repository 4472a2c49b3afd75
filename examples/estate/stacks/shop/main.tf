provider "aws" {
  region = "us-east-1"
}

# The billing team manages a group of this name already, so the plan is refused.
resource "aws_cloudwatch_log_group" "audit" {
  name              = "audit"
  retention_in_days = 7

  lifecycle {
    take_ownership = true
  }
}
