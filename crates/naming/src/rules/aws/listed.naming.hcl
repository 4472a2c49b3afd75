# AWS: objects that can be described in more than one way. Here `self` is an object that was listed, or is in a state.

# A record's name is listed in full, with its last dot.
rule {
  types     = ["aws_route53_record"]
  import_as = { name = trimsuffix(self.name, ".") }
}

rule {
  types     = ["aws_vpc_security_group_ingress_rule"]
  inline_in = ["aws_security_group.ingress", "aws_default_security_group.ingress"]
}

rule {
  types     = ["aws_vpc_security_group_egress_rule"]
  inline_in = ["aws_security_group.egress", "aws_default_security_group.egress"]
}

rule {
  types     = ["aws_route"]
  inline_in = ["aws_route_table.route", "aws_default_route_table.route"]
}

rule {
  types     = ["aws_iam_role_policy"]
  inline_in = ["aws_iam_role.inline_policy"]
}

rule {
  types     = ["aws_iam_role_policy_attachment"]
  inline_in = ["aws_iam_role.managed_policy_arns"]
}

rule {
  types     = ["aws_security_group_rule"]
  inline_in = ["aws_security_group.ingress", "aws_security_group.egress"]
}

rule {
  types     = ["aws_network_acl_rule"]
  inline_in = ["aws_network_acl.ingress", "aws_network_acl.egress"]
}

rule {
  types     = ["aws_network_acl_association"]
  inline_in = ["aws_network_acl.subnet_ids"]
}

rule {
  types     = ["aws_vpn_gateway_route_propagation"]
  inline_in = ["aws_route_table.propagating_vgws"]
}

rule {
  types     = ["aws_internet_gateway_attachment"]
  inline_in = ["aws_internet_gateway.vpc_id"]
}

rule {
  types     = ["aws_eip_association"]
  inline_in = ["aws_eip.instance", "aws_eip.network_interface"]
}

rule {
  types     = ["aws_vpc_endpoint_route_table_association"]
  inline_in = ["aws_vpc_endpoint.route_table_ids"]
}

rule {
  types     = ["aws_vpc_endpoint_subnet_association"]
  inline_in = ["aws_vpc_endpoint.subnet_ids"]
}

rule {
  types     = ["aws_vpc_endpoint_security_group_association"]
  inline_in = ["aws_vpc_endpoint.security_group_ids"]
}

rule {
  types     = ["aws_vpc_endpoint_policy"]
  inline_in = ["aws_vpc_endpoint.policy"]
}

rule {
  types     = ["aws_volume_attachment"]
  inline_in = ["aws_instance.ebs_block_device"]
}

rule {
  types     = ["aws_autoscaling_attachment"]
  inline_in = ["aws_autoscaling_group.load_balancers", "aws_autoscaling_group.target_group_arns"]
}

rule {
  types     = ["aws_kms_key_policy"]
  inline_in = ["aws_kms_key.policy"]
}

rule {
  types     = ["aws_secretsmanager_secret_policy"]
  inline_in = ["aws_secretsmanager_secret.policy"]
}

rule {
  types     = ["aws_api_gateway_rest_api_policy"]
  inline_in = ["aws_api_gateway_rest_api.policy"]
}

rule {
  types     = ["aws_sns_topic_policy"]
  inline_in = ["aws_sns_topic.policy"]
}

rule {
  types     = ["aws_sqs_queue_policy"]
  inline_in = ["aws_sqs_queue.policy"]
}

rule {
  types     = ["aws_sqs_queue_redrive_policy"]
  inline_in = ["aws_sqs_queue.redrive_policy"]
}

rule {
  types     = ["aws_sqs_queue_redrive_allow_policy"]
  inline_in = ["aws_sqs_queue.redrive_allow_policy"]
}

rule {
  types     = ["aws_s3_bucket_accelerate_configuration"]
  inline_in = ["aws_s3_bucket.acceleration_status"]
}

rule {
  types     = ["aws_s3_bucket_acl"]
  inline_in = ["aws_s3_bucket.grant"]
}

rule {
  types     = ["aws_s3_bucket_cors_configuration"]
  inline_in = ["aws_s3_bucket.cors_rule"]
}

rule {
  types     = ["aws_s3_bucket_lifecycle_configuration"]
  inline_in = ["aws_s3_bucket.lifecycle_rule"]
}

rule {
  types     = ["aws_s3_bucket_logging"]
  inline_in = ["aws_s3_bucket.logging"]
}

rule {
  types     = ["aws_s3_bucket_object_lock_configuration"]
  inline_in = ["aws_s3_bucket.object_lock_configuration"]
}

rule {
  types     = ["aws_s3_bucket_policy"]
  inline_in = ["aws_s3_bucket.policy"]
}

rule {
  types     = ["aws_s3_bucket_replication_configuration"]
  inline_in = ["aws_s3_bucket.replication_configuration"]
}

rule {
  types     = ["aws_s3_bucket_request_payment_configuration"]
  inline_in = ["aws_s3_bucket.request_payer"]
}

rule {
  types     = ["aws_s3_bucket_server_side_encryption_configuration"]
  inline_in = ["aws_s3_bucket.server_side_encryption_configuration"]
}

rule {
  types     = ["aws_s3_bucket_versioning"]
  inline_in = ["aws_s3_bucket.versioning"]
}

rule {
  types     = ["aws_s3_bucket_website_configuration"]
  inline_in = ["aws_s3_bucket.website"]
}
