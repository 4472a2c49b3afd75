# AWS: how code is written for an object, which is `self` here.

rule {
  types    = ["aws_*"]
  left_out = { "*tags_all" = true, arn = true }
}

# A stopped machine has no public address, and is not to be replaced for that.
rule {
  types = ["aws_instance"]
  left_out = {
    cpu_options               = can(regex("^(t1|t2|m1|m2|m3|c1|c3|a1|mac)|metal", self.instance_type))
    ipv6_address_count        = true
    primary_network_interface = true
    security_groups           = true
    placement_group_id        = true
    "ebs_block_device.iops"   = anytrue([for disk in self.ebs_block_device : !contains(["gp3", "io1", "io2"], disk.volume_type)])
    "root_block_device.iops"  = anytrue([for disk in self.root_block_device : !contains(["gp3", "io1", "io2"], disk.volume_type)])
  }
  create_only = ["associate_public_ip_address"]
}

rule {
  types    = ["aws_ebs_volume"]
  left_out = { iops = !contains(["gp3", "io1", "io2"], self.type) }
}

rule {
  types    = ["aws_launch_template"]
  left_out = { default_version = true }
}

rule {
  types = ["aws_autoscaling_group"]
  left_out = {
    availability_zones     = try(length(self.vpc_zone_identifier) > 0, false)
    "launch_template.name" = true
    traffic_source         = true
  }
}

rule {
  types    = ["aws_ecs_service"]
  left_out = { iam_role = can(regex("aws-service-role|AWSServiceRole", self.iam_role)) }
}

rule {
  types = ["aws_lambda_function", "aws_lambda_layer_version"]
  left_out = {
    code_sha256      = true
    source_code_hash = true
  }
}

rule {
  types    = ["aws_vpc"]
  left_out = { ipv6_cidr_block = self.assign_generated_ipv6_cidr_block == true }
}

rule {
  types    = ["aws_subnet"]
  left_out = { availability_zone_id = true }
}

rule {
  types = ["aws_eip"]
  left_out = {
    network_border_group = try(self.network_border_group == self.region, true)
    network_interface    = !contains(linked, "network_interface")
    public_ipv4_pool     = self.public_ipv4_pool == "amazon"
  }
}

rule {
  types = ["aws_nat_gateway"]
  left_out = {
    private_ip                         = self.connectivity_type != "private"
    secondary_private_ip_address_count = true
    vpc_id                             = can(coalesce(self.subnet_id))
  }
}

rule {
  types = ["aws_network_interface"]
  left_out = {
    attachment         = true
    interface_type     = self.interface_type == "interface"
    ipv4_prefix_count  = true
    ipv6_address_count = true
    ipv6_address_list  = true
    ipv6_prefix_count  = true
    private_ip         = true
    private_ip_list    = true
    private_ips_count  = true
  }
}

rule {
  types = ["aws_vpc_endpoint"]
  left_out = {
    service_region       = try(self.service_region == self.region, true)
    subnet_configuration = true
  }
}

rule {
  types = ["aws_lb", "aws_alb"]
  left_out = {
    subnet_mapping = alltrue([for it in self.subnet_mapping : !can(coalesce(it.allocation_id, it.private_ipv4_address))])
    subnets        = anytrue([for it in self.subnet_mapping : can(coalesce(it.allocation_id, it.private_ipv4_address))])
  }
}

# With one target, `forward` repeats `target_group_arn`.
rule {
  types    = ["aws_lb_listener*", "aws_alb_listener*"]
  left_out = { "*action.forward" = try(alltrue([for it in try(self.default_action, self.action) : length(it.forward) == 0 || it.target_group_arn != ""]), false) }
}

rule {
  types = ["aws_elb"]
  left_out = {
    availability_zones    = try(length(self.subnets) > 0, false)
    source_security_group = true
  }
}

rule {
  types    = ["aws_api_gateway_integration"]
  left_out = { cache_namespace = self.cache_namespace == self.resource_id }
}

rule {
  types    = ["aws_apigatewayv2_stage"]
  left_out = { deployment_id = self.auto_deploy == true }
}

rule {
  types = ["aws_s3_bucket"]
  left_out = {
    bucket_namespace                     = try(self.bucket_namespace == "global", true)
    grant                                = length(self.grant) <= 1
    request_payer                        = self.request_payer == "BucketOwner"
    server_side_encryption_configuration = try(self.server_side_encryption_configuration[0].rule[0].apply_server_side_encryption_by_default[0].sse_algorithm == "AES256", true)
  }
}

rule {
  types    = ["aws_s3_object"]
  left_out = { etag = true }
}

# It grows with the table's use.
rule {
  types    = ["aws_dynamodb_table"]
  left_out = { "*warm_throughput" = true }
}

rule {
  types = ["aws_db_instance"]
  left_out = {
    availability_zone   = self.multi_az == true
    iops                = self.storage_type == "gp3" && try(self.allocated_storage < 400, false)
    storage_throughput  = try(self.allocated_storage < 400, false)
    snapshot_identifier = true
  }
}

rule {
  types = ["aws_rds_cluster"]
  left_out = {
    allocated_storage = startswith(self.engine, "aurora")
    cluster_members   = true
  }
}

rule {
  types    = ["aws_sqs_queue"]
  left_out = { kms_data_key_reuse_period_seconds = !can(coalesce(self.kms_master_key_id)) }
}

rule {
  types    = ["aws_sns_topic"]
  left_out = { policy = try([for it in jsondecode(self.policy).Statement : it.Sid] == ["__default_statement_ID"] && can(regex("(?i)AWS:SourceOwner", self.policy)), false) }
}

rule {
  types = ["aws_kinesis_firehose_delivery_stream"]
  left_out = {
    destination_id = true
    version_id     = true
  }
}

rule {
  types = [
    "aws_customer_gateway", "aws_default_*", "aws_ec2_transit*", "aws_egress_only*", "aws_eip*", "aws_flow_log",
    "aws_internet_gateway*", "aws_main_route*", "aws_nat_gateway*", "aws_network_acl*", "aws_network_interface*",
    "aws_route", "aws_route_table*", "aws_security_group*", "aws_subnet", "aws_vpn_*",
  ]
  service = "vpc"
}

rule {
  types = [
    "aws_ami*", "aws_ebs_*", "aws_instance", "aws_key_pair", "aws_launch_*", "aws_placement_group", "aws_spot_*",
    "aws_volume_*",
  ]
  service = "ec2"
}

rule {
  types   = ["aws_alb*", "aws_elb"]
  service = "lb"
}

rule {
  types   = ["aws_db_*"]
  service = "rds"
}

rule {
  types   = ["aws_api_gateway_*"]
  service = "api_gateway"
}
