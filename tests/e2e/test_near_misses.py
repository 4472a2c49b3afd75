"""What is there and differs is not called missing, on the real AWS provider."""

import json
import re

import pytest

from estates import is_same, lose_the_state
from samples import resource

RECOVER = "-import-only", "-take-ownership"

# A network as modules usually write one: nothing but what refers to them tells its tables and addresses apart.
NETWORK = """
locals { zones = ["us-east-1a", "us-east-1b"] }
resource "aws_vpc" "it" {
  cidr_block = "10.0.0.0/16"
  tags       = { Name = "shop" }
}
resource "aws_internet_gateway" "it" {
  vpc_id = aws_vpc.it.id
  tags   = { Name = "shop" }
}
resource "aws_subnet" "it" {
  count             = 4
  vpc_id            = aws_vpc.it.id
  cidr_block        = "10.0.${count.index}.0/24"
  availability_zone = element(local.zones, count.index)
  tags              = { Name = "shop" }
}
resource "aws_route_table" "it" {
  count  = 3
  vpc_id = aws_vpc.it.id
  tags   = { Name = "shop" }
}
resource "aws_route_table_association" "it" {
  count          = 4
  subnet_id      = aws_subnet.it[count.index].id
  route_table_id = aws_route_table.it[max(count.index - 1, 0)].id
}
resource "aws_eip" "it" {
  count = 2
  tags  = { Name = "shop" }
}
resource "aws_nat_gateway" "it" {
  count         = 2
  subnet_id     = aws_subnet.it[count.index].id
  allocation_id = aws_eip.it[count.index].id
  tags          = { Name = "shop" }
}
"""


def recovered(aws, made):
    return {address for address, found in aws.managed().items() if is_same(made[address], found)}


@pytest.mark.slow
def test_a_network_with_other_tags_takes_two_import_blocks_which_are_printed(aws, cloud):
    aws.write(NETWORK.replace("shop", "console")).init().apply()
    made = aws.managed()
    lose_the_state(aws)
    cloud.client("ec2").allocate_address()
    cloud.calls.clear()
    aws.write(NETWORK)
    for to in "aws_vpc.it", "aws_eip.it":
        blocks = re.findall(r"^ {6}import \{.*?^ {6}\}", aws.apply(*RECOVER).stdout, re.DOTALL | re.MULTILINE)
        (block,) = {block for block in blocks if f"to = {to}" in block}
        aws.write(block, f"{to}.tf")
    aws.apply(*RECOVER)
    assert recovered(aws, made) == set(made) and cloud.writes == []


@pytest.mark.slow
def test_what_listings_hide_or_providers_call_an_error(aws, cloud):
    statement = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}
    trust = f"assume_role_policy = {json.dumps(json.dumps({'Version': '2012-10-17', 'Statement': [statement]}))}"
    tagged = 'tags = { App = "shop" }'
    record = "zone_id = aws_route53_zone.it.id", 'name = ""', 'type = "TXT"', "ttl = 60", 'records = ["a"]'
    estate = [
        resource("aws_iam_role.web", 'name_prefix = "web-"', trust, tagged),
        resource("aws_iam_role.api", 'name_prefix = "web-api-"', trust, tagged),
        resource("aws_iam_instance_profile.web", 'name_prefix = "web-"', "role = aws_iam_role.web.name"),
        resource("aws_route53_zone.it", 'name = "shop.test"'),
        resource("aws_route53_record.top", *record),
    ]
    aws.write("".join(estate)).init().apply("-take-ownership").says(f"{len(estate)} added")
    made = aws.managed()
    lose_the_state(aws)
    subnet = cloud.client("ec2").describe_subnets()["Subnets"][0]
    default = resource("aws_subnet.default", f'vpc_id = "{subnet["VpcId"]}"', f'cidr_block = "{subnet["CidrBlock"]}"')
    aws.write(default + resource("aws_opensearch_domain.it", 'domain_name = "search"'), "more.tf").apply(*RECOVER)
    made["aws_subnet.default"] = aws.managed()["aws_subnet.default"]
    assert recovered(aws, made) == set(made) and made["aws_subnet.default"]["id"] == subnet["SubnetId"]


def test_a_role_with_a_made_up_name_is_found_though_its_listing_has_no_tags(aws):
    trust = {
        "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}]
    }
    policy = f"assume_role_policy = jsonencode({json.dumps(trust)})"
    aws.write(resource("aws_iam_role.web", 'name_prefix = "web-"', policy, 'tags = { App = "shop" }')).init().apply()
    lose_the_state(aws)
    aws.apply(*RECOVER).says("1 imported")
