provider "aws" {
  region = "us-east-1"
}

# terrane import -dry-run aws_cloudwatch_log_group.app /app
# terrane import aws_cloudwatch_log_group.app /app
resource "aws_cloudwatch_log_group" "app" {
  name              = "/app"
  retention_in_days = 30
}

# The import needs nothing below, so neither a variable without a value nor an undecidable count stops it.

variable "environment" {
  type = string
}

resource "aws_sns_topic" "alerts" {
  name = "${var.environment}-alerts"
}

resource "aws_cloudwatch_log_group" "alerts" {
  count = aws_sns_topic.alerts.owner == "" ? 0 : 1
  name  = "/alerts"
}
