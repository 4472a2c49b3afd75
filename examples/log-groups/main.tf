provider "aws" {
  region = "us-east-1"
}

variable "functions" {
  type    = set(string)
  default = ["billing", "orders", "search"]
}

# Lambda makes a function's log group when the function first runs, so some accounts have it and some do not.
import {
  for_each = var.functions
  to       = aws_cloudwatch_log_group.function[each.key]
  id       = "/aws/lambda/${each.key}"

  create_when_missing = true
}

resource "aws_cloudwatch_log_group" "function" {
  for_each          = var.functions
  name              = "/aws/lambda/${each.key}"
  retention_in_days = 14
}
