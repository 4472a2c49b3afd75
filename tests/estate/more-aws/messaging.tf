resource "aws_cloudwatch_event_bus" "x" {
  name = "more"
}

resource "aws_cloudwatch_event_rule" "x" {
  name           = "more"
  event_bus_name = aws_cloudwatch_event_bus.x.name
  event_pattern  = jsonencode({ source = ["a"] })
}

resource "aws_cloudwatch_event_rule" "default_bus" {
  name                = "more"
  schedule_expression = "rate(1 day)"
}

resource "aws_cloudwatch_event_target" "x" {
  rule           = aws_cloudwatch_event_rule.x.name
  event_bus_name = aws_cloudwatch_event_bus.x.name
  target_id      = "t"
  arn            = aws_sns_topic.x.arn
}

resource "aws_cloudwatch_dashboard" "x" {
  dashboard_name = "more"
  dashboard_body = jsonencode({ widgets = [] })
}

resource "aws_cloudwatch_log_group" "x" {
  name = "more"
}

resource "aws_cloudwatch_log_stream" "x" {
  name           = "more"
  log_group_name = aws_cloudwatch_log_group.x.name
}

resource "aws_cloudwatch_log_resource_policy" "x" {
  policy_name     = "more"
  policy_document = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
}

resource "aws_sns_topic" "x" {
  name = "more"
}

resource "aws_sns_topic" "far" {
  name   = "more"
  region = "eu-west-1"
}

resource "aws_ecs_cluster" "far" {
  name   = "more"
  region = "eu-west-1"
}

resource "aws_scheduler_schedule" "x" {
  name                = "more"
  schedule_expression = "rate(1 hours)"
  flexible_time_window {
    mode = "OFF"
  }
  target {
    arn      = aws_sns_topic.x.arn
    role_arn = aws_iam_role.x.arn
  }
}

resource "aws_kinesis_stream" "x" {
  name        = "more"
  shard_count = 1
}

resource "aws_kinesis_firehose_delivery_stream" "x" {
  name        = "more"
  destination = "extended_s3"
  extended_s3_configuration {
    role_arn   = aws_iam_role.x.arn
    bucket_arn = aws_s3_bucket.x.arn
  }
}

resource "aws_sfn_activity" "x" {
  name = "more"
}

resource "aws_sfn_activity" "far" {
  name   = "more"
  region = "eu-west-1"
}

resource "aws_cloudtrail" "x" {
  name           = "more"
  s3_bucket_name = aws_s3_bucket.x.id
}

resource "aws_ses_domain_identity" "x" {
  domain = "more.example"
}

resource "aws_ses_email_identity" "x" {
  email = "a@more.example"
}
