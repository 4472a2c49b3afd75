"""From a cloud with no state, or with no code either, to a plan with no changes."""

import json

import pytest

from samples import GROUP, block, group, importing, resource

TRUST = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}

STACK = """
resource "aws_vpc" "main" {
  cidr_block = "10.7.0.0/16"
  tags       = { Name = "main" }
}

resource "aws_subnet" "private" {
  count      = 3
  vpc_id     = aws_vpc.main.id
  cidr_block = cidrsubnet(aws_vpc.main.cidr_block, 8, count.index)
}

resource "aws_security_group" "web" {
  name   = "web"
  vpc_id = aws_vpc.main.id
}

resource "aws_sns_topic" "alerts" {
  name = "alerts"
}

resource "aws_cloudwatch_log_group" "flow" {
  name = "/flow/${aws_vpc.main.id}"
}
"""


def lose_the_state(ws):
    for path in ws.folder.glob("terraform.tfstate*"):
        path.unlink()


@pytest.fixture
def made_by_hand(cloud):
    """Objects that no configuration describes; yields the network's id."""
    ec2 = cloud.client("ec2")
    tags = [{"ResourceType": "vpc", "Tags": [{"Key": "Name", "Value": "Shop floor"}]}]
    vpc = ec2.create_vpc(CidrBlock="10.7.0.0/16", TagSpecifications=tags)["Vpc"]["VpcId"]
    ec2.create_subnet(VpcId=vpc, CidrBlock="10.7.1.0/24")
    ec2.create_security_group(GroupName="web", Description="Costs ${price}, 100%{", VpcId=vpc)
    policy = json.dumps({"Version": "2012-10-17", "Statement": [TRUST]})
    cloud.client("iam").create_role(RoleName="web", AssumeRolePolicyDocument=policy)
    cloud.client("sns").create_topic(Name="alerts")
    cloud.add_log_group("/shop/web")
    return vpc


def test_a_lost_state_is_rebuilt_from_the_configuration_alone(aws, cloud):
    aws.write(STACK + resource("random_pet.name")).init().apply()
    ids = {address: found["id"] for address, found in aws.managed().items() if address.startswith("aws_")}
    cloud.client("ec2").create_vpc(CidrBlock="10.7.0.0/16")
    lose_the_state(aws)
    cloud.calls.clear()
    aws.apply("-import-only", "-take-ownership").says("7 imported", "random_pet.name")
    assert {address: found["id"] for address, found in aws.managed().items()} == ids and cloud.writes == []


def test_two_candidates_are_listed_and_neither_is_chosen(aws, cloud):
    twins = [cloud.client("ec2").create_vpc(CidrBlock="10.7.0.0/16")["Vpc"]["VpcId"] for _ in range(2)]
    aws.write(resource("aws_vpc.main", 'cidr_block = "10.7.0.0/16"', "lifecycle { take_ownership = true }")).init()
    aws.apply(code=1).says("aws_vpc.main", *twins)
    assert aws.managed() == {} and cloud.writes == []


def test_a_lone_lookalike_is_not_taken_on_a_guess(aws, cloud):
    theirs = cloud.client("ec2").create_vpc(CidrBlock="10.7.0.0/16")["Vpc"]["VpcId"]
    aws.write(resource("aws_vpc.main", 'cidr_block = "10.7.0.0/16"')).init()
    aws.apply("-import-only", "-take-ownership").says("aws_vpc.main", theirs)
    assert aws.managed() == {}


def test_discover_lists_what_no_address_owns(aws, cloud):
    aws.write(group("managed")).init().apply()
    cloud.add_log_group("stray")
    found = json.loads(aws.run("discover", "-json", f"-type={GROUP}").stdout)
    assert [(entry["type"], entry["identity"]["name"]) for entry in found] == [(GROUP, "stray")]


def test_discovered_code_is_valid_linked_and_changes_nothing(aws, cloud, made_by_hand):
    kinds = "aws_vpc", "aws_subnet", "aws_security_group", "aws_iam_role", "aws_sns_topic", GROUP
    aws.init().run("discover", *(f"-type={kind}" for kind in kinds), "-generate-config-out=found.tf")
    code = (aws.folder / "found.tf").read_text()
    assert 'resource "aws_vpc" "shop_floor"' in code and "aws_vpc.shop_floor.id" in code and "jsonencode(" in code
    assert "= null" not in code
    peer = aws.using("terraform").init()
    peer.run("fmt", "-check", "found.tf")
    peer.run("plan").says("0 to add, 0 to change, 0 to destroy")
    aws.apply("-import-only")
    assert made_by_hand in [found["id"] for found in aws.managed().values()]
    assert cloud.writes == [] and aws.is_settled()


def test_configuration_is_generated_for_import_blocks(aws, cloud, made_by_hand):
    aws.write(importing("aws_vpc.main", made_by_hand) + importing("aws_iam_role.web", "web")).init()
    aws.run("plan", "-generate-config-out=found.tf").says("2 to import, 0 to add, 0 to change, 0 to destroy")
    aws.run("plan", "-generate-config-out=found.tf", code=1).says("found.tf")
    aws.apply()
    assert cloud.writes == [] and aws.is_settled()


def test_configuration_is_generated_for_an_import_with_for_each(aws, cloud):
    for name, days in (("a", 7), ("b", 30)):
        cloud.add_log_group(name)
        cloud.client("logs").put_retention_policy(logGroupName=name, retentionInDays=days)
    aws.write(importing(f"{GROUP}.each[each.key]", "${each.key}", 'for_each = toset(["a", "b"])')).init()
    aws.run("plan", "-generate-config-out=found.tf")
    aws.apply().says("2 imported, 0 added, 0 changed")


def test_a_secret_is_not_written_into_generated_code(aws, cloud):
    cloud.client("ssm").put_parameter(Name="password", Value="Hunter2Hunter2", Type="SecureString")
    result = (
        aws.write(importing("aws_ssm_parameter.password", "password"))
        .init()
        .run("plan", "-generate-config-out=found.tf")
    )
    assert "Hunter2" not in (aws.folder / "found.tf").read_text() + result.stdout + result.stderr
    aws.apply().says("1 imported")
    assert cloud.writes == []


def test_query_files_work_as_in_terraform(aws, cloud):
    cloud.add_log_group("stray")
    aws.write(block(f'list "{GROUP}" "all"', "provider = aws"), "find.tfquery.hcl").init().run("query").says("stray")
