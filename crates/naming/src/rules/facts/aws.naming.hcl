# AWS: types that describe one kind of object, and the account in which an object lies.

rule {
  types = ["aws_alb", "aws_alb_*"]
  kind  = replace(type, "aws_alb", "aws_lb")
}

rule {
  types = ["aws_default_*"]
  kind  = replace(type, "aws_default_", "aws_")
}

rule {
  types = ["aws_elasticsearch_*"]
  kind  = replace(type, "aws_elasticsearch_", "aws_opensearch_")
}

rule {
  types = ["aws_s3_bucket_object"]
  kind  = "aws_s3_object"
}

rule {
  types = ["aws_dynamodb_table_replica", "aws_secretsmanager_secret_version", "aws_ses_domain_identity_verification"]
  # Their `arn` is that of the whole.
  unique = null
}

rule {
  types = [
    "aws_cloudwatch_event_target", "aws_lakeformation_resource", "aws_notifications_channel_association",
    "aws_sns_topic_data_protection_policy", "aws_sns_topic_policy",
  ]
  # Their `arn` is an argument, which a state read without its schema does not show.
  unique = null
}

# A record's name is spelled as it was configured.
rule {
  types   = ["aws_route53_record"]
  same_as = join(" ", compact([self.zone_id, trimsuffix(coalesce(self.fqdn, self.name), "."), self.type, self.set_identifier]))
}

rule {
  types   = ["aws_security_group_rule", "aws_vpc_security_group_ingress_rule", "aws_vpc_security_group_egress_rule"]
  same_as = try(coalesce(self.security_group_rule_id), null)
}

# The older types each stand for several attachments or memberships, and deleting one deletes them all.
rule {
  types = ["aws_iam_policy_attachment", "aws_iam_*_policy_attachment"]
  local_name = flatten([
    for whom in ["group", "role", "user"] : [
      for name in try(concat([], tolist(self["${whom}s"])), [self[whom]], []) : "iam ${whom} ${name} has ${self.policy_arn}"
    ]
  ])
}

rule {
  types      = ["aws_iam_group_membership"]
  local_name = try([for user in self.users : "iam user ${user} in ${self.group}"], null)
}

rule {
  types      = ["aws_iam_user_group_membership"]
  local_name = try([for group in self.groups : "iam user ${self.user} in ${group}"], null)
}

# A create never leaves anything in these that it did not ask for.
rule {
  types          = ["aws_iam_role"]
  empty_when_new = ["inline_policy", "managed_policy_arns"]
}

rule {
  types          = ["aws_security_group"]
  empty_when_new = ["ingress"]
}

# These are made in another account by design: the organisation's, or that of the owner of what is shared.
rule {
  types = [
    "aws_cloudtrail",
    "aws_controltower_*",
    "aws_dx_*",
    "aws_ec2_transit_gateway_*",
    "aws_identitystore_*",
    "aws_networkmanager_*",
    "aws_organizations_*",
    "aws_ram_*",
    "aws_ssoadmin_*",
    "aws_vpc_ipam_*",
  ]
  owner = null
}

# A bucket's ARN has no account.
rule {
  types         = ["aws_s3_bucket"]
  own_if_listed = true
}

rule {
  types = ["aws_*"]
  owner = try(regex("^(?:[0-9]{12}|(?i:aws))$", self.owner_id), split(":", self.arn)[4], null)
}

# Without the account's id, a place is the provider's settings.
rule {
  types    = ["aws_*"]
  when     = try(provider.skip_requesting_account_id == true, false)
  accounts = null
  place    = null
}

rule {
  types = ["aws_cloudfront_*", "aws_iam_*", "aws_organizations_*", "aws_route53_record", "aws_route53_zone"]
  place = "account ${data.aws_caller_identity.it.account_id}"

  data "aws_caller_identity" "it" {}
}

rule {
  types = ["aws_*"]
  place = "account ${data.aws_caller_identity.it.account_id}, region ${try(coalesce(self.region), data.aws_region.it.region, data.aws_region.it.name)}"

  data "aws_caller_identity" "it" {}
  data "aws_region" "it" {}
}

# An object lies with the caller, unless the resource puts it into a catalogue, or on a parent, of another account.
rule {
  types = ["aws_*"]
  accounts = concat([data.aws_caller_identity.it.account_id], flatten([
    for name in [
      "account_id", "aws_account_id", "catalog_id", "domain_owner", "event_bus_name", "mesh_owner", "secret_id",
      "service_identifier", "service_network_identifier", "stream_arn", "target_key_id", "topic_arn",
    ] : try(regexall("\\b[0-9]{12}\\b", self[name]), [])
  ]))

  data "aws_caller_identity" "it" {}
}
