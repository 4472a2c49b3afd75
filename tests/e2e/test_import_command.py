"""`import` looks at its target and at nothing else."""

import pytest

from samples import GROUP, block, group, importing, resource

OPTIONAL_GROUP = """
variable "shared_group" {
  default = ""
}

locals {
  group = var.shared_group == "" ? aws_security_group.own[0].id : var.shared_group
}

resource "aws_security_group" "own" {
  count = var.shared_group == "" ? 1 : 0
  name  = "own"
}

resource "aws_vpc_security_group_egress_rule" "all" {
  security_group_id = local.group
  ip_protocol       = "-1"
  cidr_ipv4         = "10.0.0.0/8"
}

resource "aws_security_group" "database" {
  name = "database"
}
"""

PORT = resource("random_integer.port", "min = 1", "max = 9")
LATE = resource("terraform_data.late", "input = 1")
UNRELATED = {
    "unknown count": LATE + resource("terraform_data.other", "count = terraform_data.late.output"),
    "unknown module count": LATE + block('module "other"', 'source = "./empty"', "count = terraform_data.late.output"),
    "invalid index": block("locals", "first = [][0]") + block('output "first"', "value = local.first"),
    "unset variable": block('variable "password"') + resource("terraform_data.other", "input = var.password"),
    "failing data source": block('data "local_file" "gone"', 'filename = "gone"'),
    "wrong argument": resource("random_pet.other", 'colour = "red"'),
}


@pytest.mark.slow
def test_a_module_with_a_condition_that_cannot_be_decided_yet(aws, cloud):
    database = cloud.client("ec2").create_security_group(GroupName="database", Description="Managed by Terraform")
    call = block('module "app"', 'source = "./app"', "shared_group = aws_security_group.shared.id")
    aws.write(OPTIONAL_GROUP, "app/main.tf").write(resource("aws_security_group.shared", 'name = "shared"') + call)
    aws.init().run("import", "module.app.aws_security_group.database", database["GroupId"])
    assert list(aws.managed()) == ["module.app.aws_security_group.database"] and cloud.writes == []
    aws.apply()
    assert len(aws.managed()) == 3 and aws.using("terraform").init().is_settled()


@pytest.mark.parametrize("trouble", UNRELATED)
def test_unrelated_trouble_does_not_stop_it(ws, trouble):
    ws.write("", "empty/main.tf").write(PORT + UNRELATED[trouble]).init().run("import", "random_integer.port", "5,1,9")
    assert ws.managed()["random_integer.port"]["result"] == 5


def test_unrelated_providers_are_not_even_configured(aws, cloud):
    aws.write(PORT + group("app") + block('data "aws_caller_identity" "me"')).init()
    aws.run("import", "random_integer.port", "5,1,9")
    assert cloud.calls == [] and list(aws.managed()) == ["random_integer.port"]


def test_what_the_provider_needs_is_read(ws, cloud):
    cloud.client("logs", "eu-west-1").create_log_group(logGroupName="app")
    provider = block('provider "aws"', "region = data.local_file.region.content", "skip_metadata_api_check = true")
    ws.write("eu-west-1", "region").write(
        provider + block('data "local_file" "region"', 'filename = "region"') + group("app")
    )
    ws.init().run("import", f"{GROUP}.app", "app")
    assert ":eu-west-1:" in ws.managed()[f"{GROUP}.app"]["arn"]


def test_failure_does_not_look_like_success(aws, cloud):
    result = aws.write(group("app")).init().run("import", f"{GROUP}.app", "app", code=1).says(f"{GROUP}.app")
    assert not any(word in result.stdout.lower() for word in ("success", "prepared", "complete"))
    assert aws.managed() == {}


def test_a_forgotten_index_is_suggested(ws):
    counted = resource("random_integer.port", "count = 1", "min = 1", "max = 9")
    ws.write(counted).init().run("import", "random_integer.port", "5,1,9", code=1).says("random_integer.port[0]")
    ws.write(counted + importing("random_integer.port", "5,1,9")).run("plan", code=1).says("random_integer.port[0]")


def test_a_key_that_the_configuration_lacks_is_an_error(ws):
    ws.write(resource("random_integer.port", 'for_each = toset(["web"])', "min = 1", "max = 9")).init()
    ws.run("import", 'random_integer.port["wbe"]', "5,1,9", code=1).says('"web"')
    assert ws.managed() == {}


def test_a_dry_run_tells_found_from_missing_from_failed(aws, cloud):
    aws.write(group("app", "retention_in_days = 7")).init()
    aws.run("import", "-dry-run", f"{GROUP}.app", "app", code=2)
    cloud.add_log_group("app")
    aws.run("import", "-dry-run", f"{GROUP}.app", "app").says("retention_in_days")
    cloud.denied.add("DescribeLogGroups")
    aws.run("import", "-dry-run", f"{GROUP}.app", "app", code=1).says("AccessDenied")
    assert aws.managed() == {}


def test_dependencies_are_recorded(ws):
    ws.write(LATE).init().apply()
    ws.write(LATE + resource("random_integer.port", "min = terraform_data.late.output", "max = 9"))
    ws.init().run("import", "random_integer.port", "5,1,9")
    assert '"terraform_data.late"' in (ws.folder / "terraform.tfstate").read_text()


def test_an_import_does_not_turn_a_pending_move_into_a_destroy(ws):
    ws.write(resource("random_pet.name"), "app/main.tf").write(block('module "old"', 'source = "./app"')).init().apply()
    ws.write(resource("random_pet.name") + PORT, "app/main.tf")
    ws.write(block('module "new"', 'source = "./app"') + block("moved", "from = module.old", "to = module.new")).init()
    ws.run("import", "module.new.random_integer.port", "5,1,9")
    assert {tuple(change["actions"]) for change in ws.changes().values()} == {("no-op",)}
