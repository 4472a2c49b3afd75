resource "aws_lambda_function" "orders" {
  function_name = "shop-orders"
  role          = aws_iam_role.orders.arn
  package_type  = "Image"
  image_uri     = "${aws_ecr_repository.web.repository_url}:1"
  timeout       = 30
  architectures = ["arm64"]

  ephemeral_storage {
    size = 1024
  }
}

resource "aws_lambda_permission" "nightly" {
  statement_id  = "nightly"
  function_name = aws_lambda_function.orders.function_name
  action        = "lambda:InvokeFunction"
  principal     = "events.amazonaws.com"
  source_arn    = aws_cloudwatch_event_rule.nightly.arn
}

resource "aws_lambda_event_source_mapping" "orders" {
  function_name    = aws_lambda_function.orders.arn
  event_source_arn = aws_sqs_queue.orders.arn
}

resource "aws_ecs_cluster" "shop" {
  name = "shop"
}

resource "aws_ecs_task_definition" "web" {
  family = "shop-web"
  container_definitions = jsonencode([{
    name      = "web"
    image     = "${aws_ecr_repository.web.repository_url}:1"
    memory    = 256
    essential = true
  }])
}

resource "aws_launch_template" "worker" {
  name                   = "shop-worker"
  instance_type          = "t3.micro"
  vpc_security_group_ids = [aws_security_group.web.id]
}
