# Which types are read through one API. Only these are read more than ten at a time: a provider that runs a program or
# opens a database connection for each read has no place here.

rule {
  types = [
    "aws_ami*", "aws_availability_zone*", "aws_customer_gateway", "aws_default_network_acl", "aws_default_route_table",
    "aws_default_security_group", "aws_default_subnet", "aws_default_vpc*", "aws_ebs_*", "aws_egress_only_*", "aws_eip*",
    "aws_flow_log", "aws_instance*", "aws_internet_gateway*", "aws_key_pair", "aws_launch_template", "aws_main_route*",
    "aws_nat_gateway*", "aws_network_*", "aws_placement_group", "aws_prefix_list", "aws_route", "aws_route_table*",
    "aws_security_group*", "aws_snapshot_*", "aws_spot_*", "aws_subnet*", "aws_verifiedaccess_*", "aws_volume_*",
    "aws_vpc", "aws_vpcs", "aws_vpc_*", "aws_vpn_*",
  ]
  api = "ec2"
}

rule {
  types = ["aws_cloudwatch_log_*", "aws_cloudwatch_query_definition"]
  api   = "logs"
}

rule {
  types = ["aws_cloudwatch_event_*"]
  api   = "events"
}

rule {
  types = ["aws_alb*", "aws_elb*", "aws_lb*"]
  api   = "elb"
}

rule {
  types = ["aws_db_*"]
  api   = "rds"
}

rule {
  types = ["aws_api_gateway_*", "aws_apigatewayv2_*"]
  api   = "apigateway"
}

rule {
  types = ["aws_*", "google_*"]
  api   = try(split("_", type)[1], type)
}

# All their types go through one front door, which counts the calls.
rule {
  types = ["awscc_*", "azapi_*", "azuread_*", "azurerm_*", "kubernetes_*"]
  api   = split("_", type)[0]
}
