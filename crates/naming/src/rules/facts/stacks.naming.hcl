# CloudFormation: what it calls each kind of object, and the tags that it leaves on them. A kind that has no rule here is
# called the same by both, but for letter case and punctuation.

rule {
  types = [
    "aws_acm_certificate", "aws_autoscaling_group", "aws_autoscaling_policy", "aws_backup_plan", "aws_backup_vault",
    "aws_cloudfront_origin_access_identity", "aws_cloudtrail", "aws_cloudwatch_event_bus",
    "aws_cloudwatch_event_rule", "aws_cloudwatch_log_group", "aws_cloudwatch_log_stream",
    "aws_cloudwatch_metric_alarm", "aws_cloudwatch_query_definition", "aws_codedeploy_app", "aws_codepipeline",
    "aws_db_event_subscription", "aws_db_option_group", "aws_docdb_cluster", "aws_ebs_volume",
    "aws_elasticache_cluster", "aws_elb", "aws_glue_catalog_database", "aws_glue_catalog_table",
    "aws_iam_openid_connect_provider", "aws_iam_policy", "aws_iam_role_policy", "aws_launch_configuration",
    "aws_lb", "aws_neptune_cluster", "aws_opensearch_domain", "aws_rds_cluster_instance",
    "aws_redshift_subnet_group", "aws_route53_record", "aws_route53_zone", "aws_route_table_association",
    "aws_sns_topic_subscription", "aws_vpc_dhcp_options", "aws_vpc_security_group_egress_rule",
    "aws_vpc_security_group_ingress_rule",
  ]
  stack_type = lookup({
    aws_acm_certificate                   = "AWS::CertificateManager::Certificate"
    aws_autoscaling_group                 = "AWS::AutoScaling::AutoScalingGroup"
    aws_autoscaling_policy                = "AWS::AutoScaling::ScalingPolicy"
    aws_backup_plan                       = "AWS::Backup::BackupPlan"
    aws_backup_vault                      = "AWS::Backup::BackupVault"
    aws_cloudfront_origin_access_identity = "AWS::CloudFront::CloudFrontOriginAccessIdentity"
    aws_cloudtrail                        = "AWS::CloudTrail::Trail"
    aws_cloudwatch_event_bus              = "AWS::Events::EventBus"
    aws_cloudwatch_event_rule             = "AWS::Events::Rule"
    aws_cloudwatch_log_group              = "AWS::Logs::LogGroup"
    aws_cloudwatch_log_stream             = "AWS::Logs::LogStream"
    aws_cloudwatch_metric_alarm           = "AWS::CloudWatch::Alarm"
    aws_cloudwatch_query_definition       = "AWS::Logs::QueryDefinition"
    aws_codedeploy_app                    = "AWS::CodeDeploy::Application"
    aws_codepipeline                      = "AWS::CodePipeline::Pipeline"
    aws_db_event_subscription             = "AWS::RDS::EventSubscription"
    aws_db_option_group                   = "AWS::RDS::OptionGroup"
    aws_docdb_cluster                     = "AWS::DocDB::DBCluster"
    aws_ebs_volume                        = "AWS::EC2::Volume"
    aws_elasticache_cluster               = "AWS::ElastiCache::CacheCluster"
    aws_elb                               = "AWS::ElasticLoadBalancing::LoadBalancer"
    aws_glue_catalog_database             = "AWS::Glue::Database"
    aws_glue_catalog_table                = "AWS::Glue::Table"
    aws_iam_openid_connect_provider       = "AWS::IAM::OIDCProvider"
    aws_iam_policy                        = "AWS::IAM::ManagedPolicy"
    aws_iam_role_policy                   = "AWS::IAM::RolePolicy"
    aws_launch_configuration              = "AWS::AutoScaling::LaunchConfiguration"
    aws_lb                                = "AWS::ElasticLoadBalancingV2::LoadBalancer"
    aws_neptune_cluster                   = "AWS::Neptune::DBCluster"
    aws_opensearch_domain                 = "AWS::OpenSearchService::Domain"
    aws_rds_cluster_instance              = "AWS::RDS::DBInstance"
    aws_redshift_subnet_group             = "AWS::Redshift::ClusterSubnetGroup"
    aws_route53_record                    = "AWS::Route53::RecordSet"
    aws_route53_zone                      = "AWS::Route53::HostedZone"
    aws_route_table_association           = "AWS::EC2::SubnetRouteTableAssociation"
    aws_sns_topic_subscription            = "AWS::SNS::Subscription"
    aws_vpc_dhcp_options                  = "AWS::EC2::DHCPOptions"
    aws_vpc_security_group_egress_rule    = "AWS::EC2::SecurityGroupEgress"
    aws_vpc_security_group_ingress_rule   = "AWS::EC2::SecurityGroupIngress"
  }, type, type)
}

rule {
  types = [
    "aws_customer_gateway", "aws_egress_only_internet_gateway", "aws_eip", "aws_eip_association", "aws_flow_log",
    "aws_instance", "aws_internet_gateway", "aws_key_pair", "aws_launch_template", "aws_nat_gateway",
    "aws_network_acl", "aws_network_interface", "aws_placement_group", "aws_route", "aws_route_table",
    "aws_security_group", "aws_spot_fleet", "aws_subnet", "aws_volume_attachment", "aws_vpc", "aws_vpc_endpoint",
    "aws_vpc_endpoint_service", "aws_vpc_peering_connection", "aws_vpn_connection", "aws_vpn_gateway",
  ]
  stack_type = replace(type, "aws_", "AWS::EC2::")
}

rule {
  types      = ["aws_cloudwatch_log_*"]
  stack_type = replace(type, "aws_cloudwatch_log_", "AWS::Logs::")
}

rule {
  types      = ["aws_cloudwatch_event_*"]
  stack_type = replace(type, "aws_cloudwatch_event_", "AWS::Events::")
}

rule {
  types      = ["aws_lb_*"]
  stack_type = replace(type, "aws_lb_", "AWS::ElasticLoadBalancingV2::")
}

rule {
  types      = ["aws_db_*"]
  stack_type = replace(type, "aws_", "AWS::RDS::")
}

rule {
  types      = ["aws_rds_cluster*"]
  stack_type = replace(type, "aws_rds_", "AWS::RDS::DB")
}

rule {
  types      = ["aws_sfn_*"]
  stack_type = replace(type, "aws_sfn_", "AWS::StepFunctions::")
}

# A provider that is led to an emulator service by service would take this question to the real cloud.
rule {
  types           = ["aws_*"]
  when            = try(length(provider.endpoints) > 0 && !can(coalesce(one(provider.endpoints).resourcegroupstaggingapi)), false)
  managed_objects = {}
}

# The provider hides the tags that begin with `aws:`, except here.
rule {
  types = ["aws_*"]
  managed_objects = {
    for it in data.aws_resourcegroupstaggingapi_resources.it.resource_tag_mapping_list : trimsuffix(it.resource_arn, ":*") => {
      owner   = "cloudformation:${it.tags["aws:cloudformation:stack-name"]}"
      address = lookup(it.tags, "aws:cloudformation:logical-id", "")
    }... if can(it.tags["aws:cloudformation:stack-name"])
  }

  data "aws_resourcegroupstaggingapi_resources" "it" {
    tag_filter {
      key = "aws:cloudformation:stack-name"
    }
  }
}
