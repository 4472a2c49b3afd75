resource "aws_lambda_function" "x" {
  function_name = "more"
  role          = aws_iam_role.x.arn
  runtime       = "python3.12"
  handler       = "main.handle"
  filename      = "function.zip"
  environment {
    variables = { DB_PASSWORD = "estate-secret-six", TOPIC = aws_sns_topic.x.arn }
  }
}

resource "aws_lambda_alias" "x" {
  name             = "live"
  function_name    = aws_lambda_function.x.function_name
  function_version = "$LATEST"
}

resource "aws_lambda_function_url" "x" {
  function_name      = aws_lambda_function.x.function_name
  authorization_type = "AWS_IAM"
}

resource "aws_lambda_function_event_invoke_config" "x" {
  function_name          = aws_lambda_function.x.function_name
  maximum_retry_attempts = 1
}

resource "aws_lambda_permission" "x" {
  function_name = aws_lambda_function.x.function_name
  action        = "lambda:InvokeFunction"
  principal     = "sns.amazonaws.com"
}

resource "aws_ecs_cluster" "x" {
  name = "more"
}

resource "aws_ecs_cluster_capacity_providers" "x" {
  cluster_name       = aws_ecs_cluster.x.name
  capacity_providers = ["FARGATE"]
}

resource "aws_ecs_task_definition" "x" {
  family                = "more"
  network_mode          = "awsvpc"
  container_definitions = jsonencode([{ name = "a", image = "a", memory = 64, essential = true }])
}

resource "aws_ecs_service" "x" {
  name            = "more"
  cluster         = aws_ecs_cluster.x.id
  task_definition = aws_ecs_task_definition.x.arn
  desired_count   = 0

  network_configuration {
    subnets         = [aws_subnet.x.id]
    security_groups = [aws_security_group.named.id]
  }
}

resource "aws_eks_cluster" "x" {
  name     = "more"
  role_arn = aws_iam_role.x.arn
  vpc_config {
    subnet_ids = [aws_subnet.x.id, aws_subnet.b.id]
  }
}

resource "aws_api_gateway_rest_api" "x" {
  name = "more"
}

resource "aws_api_gateway_resource" "x" {
  rest_api_id = aws_api_gateway_rest_api.x.id
  parent_id   = aws_api_gateway_rest_api.x.root_resource_id
  path_part   = "a"
}

resource "aws_api_gateway_method" "x" {
  rest_api_id   = aws_api_gateway_rest_api.x.id
  resource_id   = aws_api_gateway_resource.x.id
  http_method   = "GET"
  authorization = "NONE"
}

resource "aws_api_gateway_integration" "x" {
  rest_api_id = aws_api_gateway_rest_api.x.id
  resource_id = aws_api_gateway_resource.x.id
  http_method = aws_api_gateway_method.x.http_method
  type        = "MOCK"
}

resource "aws_api_gateway_model" "x" {
  rest_api_id  = aws_api_gateway_rest_api.x.id
  name         = "more"
  content_type = "application/json"
  schema       = "{}"
}

resource "aws_apigatewayv2_api" "x" {
  name          = "more"
  protocol_type = "HTTP"
}

resource "aws_apigatewayv2_route" "x" {
  api_id    = aws_apigatewayv2_api.x.id
  route_key = "GET /a"
}

resource "aws_apigatewayv2_stage" "x" {
  api_id = aws_apigatewayv2_api.x.id
  name   = "live"
}
