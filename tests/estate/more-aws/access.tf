resource "aws_iam_role" "x" {
  name               = "more"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }] })
}

resource "aws_iam_role_policy" "x" {
  role   = aws_iam_role.x.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
}

resource "aws_iam_group" "x" {
  name = "more"
}

resource "aws_iam_group_policy" "x" {
  name   = "more"
  group  = aws_iam_group.x.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
}

resource "aws_iam_user" "x" {
  name = "more"
}

resource "aws_iam_user_login_profile" "x" {
  user = aws_iam_user.x.name
}

resource "aws_iam_account_alias" "x" {
  account_alias = "more"
}

resource "aws_iam_account_password_policy" "x" {
  minimum_password_length = 12
}

resource "aws_iam_openid_connect_provider" "x" {
  url             = "https://id.example"
  client_id_list  = ["a"]
  thumbprint_list = ["cf23df2207d99a74fbe169e3eba035e633b65d94"]
}

resource "aws_kms_key" "x" {
  tags = { Name = "more" }
}

resource "aws_kms_key_policy" "x" {
  key_id = aws_kms_key.x.id
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
}

resource "aws_cognito_user_pool" "x" {
  name = "more"
}

resource "aws_cognito_user_pool_client" "x" {
  name         = "more"
  user_pool_id = aws_cognito_user_pool.x.id
}

resource "aws_cognito_user_pool_domain" "x" {
  domain       = "more"
  user_pool_id = aws_cognito_user_pool.x.id
}

resource "aws_cognito_user_group" "x" {
  name         = "more"
  user_pool_id = aws_cognito_user_pool.x.id
}

resource "aws_cognito_user" "x" {
  username     = "more"
  user_pool_id = aws_cognito_user_pool.x.id
}

resource "aws_cognito_resource_server" "x" {
  name         = "more"
  identifier   = "more"
  user_pool_id = aws_cognito_user_pool.x.id
}

resource "aws_wafv2_ip_set" "x" {
  name               = "more"
  scope              = "REGIONAL"
  ip_address_version = "IPV4"
}

resource "aws_wafv2_web_acl" "x" {
  name  = "more"
  scope = "REGIONAL"
  default_action {
    allow {}
  }
  visibility_config {
    cloudwatch_metrics_enabled = false
    metric_name                = "m"
    sampled_requests_enabled   = false
  }
}

resource "aws_wafv2_web_acl_association" "x" {
  web_acl_arn  = aws_wafv2_web_acl.x.arn
  resource_arn = aws_alb.x.arn
}
