# What AWS makes by itself. Here `self` is an object that was listed.

rule {
  types    = ["aws_kms_alias"]
  built_in = startswith(self.name, "alias/aws/")
}

rule {
  types    = ["aws_security_group"]
  built_in = self.name == "default"
}

# The rules that a default group is born with.
rule {
  types = ["aws_vpc_security_group_ingress_rule", "aws_vpc_security_group_egress_rule"]
  when  = self.ip_protocol == "-1"
  data "aws_security_groups" "default" {
    filter {
      name   = "group-name"
      values = ["default"]
    }
  }
  built_in = contains(data.aws_security_groups.default.ids, self.security_group_id)
}

rule {
  types = ["aws_route_table"]
  when  = try(length(self.tags), 0) == 0
  data "aws_route_tables" "main" {
    filter {
      name   = "association.main"
      values = ["true"]
    }
  }
  built_in = contains(data.aws_route_tables.main.ids, self.id)
}

rule {
  types    = ["aws_route_table_association"]
  built_in = length(compact([self.subnet_id, self.gateway_id])) == 0
}

rule {
  types = ["aws_internet_gateway"]
  data "aws_vpcs" "default" {
    filter {
      name   = "is-default"
      values = ["true"]
    }
  }
  built_in = anytrue([for id in data.aws_vpcs.default.ids : id == self.vpc_id])
}

# Local routes, those that a gateway propagates, and those that belong to an endpoint.
rule {
  types = ["aws_route"]
  built_in = anytrue([
    self.origin != "CreateRoute",
    self.gateway_id == "local",
    can(regex("^vpce-", coalesce(self.gateway_id, self.vpc_endpoint_id))) && can(coalesce(self.destination_prefix_list_id)),
  ])
}

# A root disk is a part of its machine.
rule {
  types = ["aws_volume_attachment"]
  data "aws_instance" "own" {
    instance_id = self.instance_id
  }
  built_in = contains(data.aws_instance.own.root_block_device[*].volume_id, self.volume_id)
}

rule {
  types = ["aws_ebs_volume"]
  data "aws_ebs_volumes" "root" {
    filter {
      name   = "attachment.device"
      values = ["/dev/sda", "/dev/sda1", "/dev/xvda"]
    }
  }
  built_in = contains(data.aws_ebs_volumes.root.ids, self.id)
}

# What a service has put into a network for one of its own objects, such as the addresses of a load balancer.
rule {
  types    = ["aws_network_interface"]
  built_in = try(self.interface_type != "interface" && self.interface_type != "efa", false) || can(regex("^(ELB |RDSNetworkInterface|EFS mount|ElastiCache )", self.description)) || contains(self.attachment[*].device_index, 0)
}

rule {
  types = ["aws_route53_record"]
  when  = contains(["NS", "SOA"], self.type)
  data "aws_route53_zone" "own" {
    zone_id = self.zone_id
  }
  built_in = trimsuffix(self.name, ".") == trimsuffix(data.aws_route53_zone.own.name, ".")
}

rule {
  types    = ["aws_route53_resolver_rule", "aws_route53_resolver_rule_association"]
  built_in = startswith(self.id, "rslvr-autodefined-")
}

rule {
  types    = ["aws_iam_role"]
  built_in = can(regex("^/aws-(service-role|reserved)/", self.path))
}

rule {
  types    = ["aws_iam_role_policy_attachment"]
  built_in = can(regex("^AWS(ServiceRoleFor|ReservedSSO_)", self.role))
}

rule {
  types    = ["aws_iam_policy"]
  built_in = strcontains(self.arn, ":iam::aws:policy/")
}

rule {
  types    = ["aws_kms_key"]
  built_in = can(regex("^Default (master )?key that protects my ", self.description))
}

rule {
  types    = ["aws_db_subnet_group"]
  built_in = self.name == "default" || startswith(self.name, "default-vpc-")
}

rule {
  types    = ["aws_ssm_document"]
  built_in = self.owner == "Amazon"
}

# A listener's default action shows as a rule, with a priority above the last that can be set.
rule {
  types    = ["aws_lb_listener_rule"]
  built_in = try(self.priority > 50000, true)
}

# Settings that every bucket or topic has, as long as nobody has changed them.
rule {
  types    = ["aws_s3_bucket_acl"]
  built_in = try(length(self.access_control_policy[0].grant), 0) <= 1
}

rule {
  types    = ["aws_s3_bucket_versioning"]
  built_in = try(self.versioning_configuration[0].status, "Disabled") == "Disabled"
}

rule {
  types = ["aws_s3_bucket_server_side_encryption_configuration"]
  built_in = alltrue([
    for rule in self.rule : try(rule.apply_server_side_encryption_by_default[0].sse_algorithm, "AES256") == "AES256"
  ])
}

rule {
  types    = ["aws_sns_topic_policy"]
  built_in = try([for statement in jsondecode(self.policy).Statement : statement.Sid] == ["__default_statement_ID"], false)
}

rule {
  types    = ["aws_api_gateway_resource"]
  built_in = self.path == "/"
}

# Services that imitate S3 answer this list with their ordinary buckets.
rule {
  types    = ["aws_s3_directory_bucket"]
  built_in = !endswith(self.bucket, "--x-s3")
}

rule {
  types    = ["aws_cloudwatch_event_bus"]
  built_in = self.name == "default"
}

rule {
  types    = ["aws_ec2_managed_prefix_list"]
  built_in = self.owner_id == "AWS"
}

rule {
  types    = ["aws_ec2_transit_gateway_route_table"]
  built_in = self.default_association_route_table || self.default_propagation_route_table
}

rule {
  types = ["aws_network_acl"]
  data "aws_network_acls" "default" {
    filter {
      name   = "default"
      values = ["true"]
    }
  }
  built_in = contains(data.aws_network_acls.default.ids, self.id)
}

rule {
  types    = ["aws_organizations_policy"]
  built_in = strcontains(self.arn, ":organizations::aws:policy/")
}
