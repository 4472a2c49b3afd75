# Every root module below stacks/ belongs to one organisation.
roots = ["stacks/*"]

ignore {
  type   = "aws_cloudwatch_log_group"
  id     = "/aws/lambda/*"
  reason = "Lambda makes these"
}
