provider "aws" {
  region = "us-east-1"
}

# The role may have outlived an earlier environment, and the log group may have been made by the function itself.
# Each is adopted if it exists and created if not, with no id written anywhere.

resource "aws_iam_role" "orders" {
  name        = "orders"
  description = "Runs the orders function"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })

  lifecycle {
    take_ownership = true
  }
}

resource "aws_cloudwatch_log_group" "orders" {
  name              = "/aws/lambda/orders"
  retention_in_days = 14

  lifecycle {
    take_ownership = true
  }
}
