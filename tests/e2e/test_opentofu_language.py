"""What OpenTofu's users have and Terraform's lack, beside OpenTofu where it can serve."""

import json

import pytest

from samples import block, resource

CHAIN = (
    resource("terraform_data.a", "count = 2")
    + resource("terraform_data.b", "input = terraform_data.a[0].id")
    + resource("terraform_data.c")
)
INSTANCES = """
provider "random" {
  alias    = "in"
  for_each = toset(["a", "b", "1"])
}
resource "random_id" "own" {
  for_each    = toset(["a", "b"])
  provider    = random.in[each.key]
  byte_length = 1
}
resource "random_id" "literal" {
  provider    = random.in[1]
  byte_length = 1
}
module "part" {
  source    = "./part"
  for_each  = toset(["b"])
  providers = { random = random.in[each.key] }
}
"""


def actions(ws, *arguments):
    return {address: change["actions"] for address, change in ws.changes(*arguments).items()}


def providers(ws):
    resources = json.loads((ws.folder / "terraform.tfstate").read_text())["resources"]
    return [(r["name"], r.get("provider"), [i["provider"].split("]", 1)[1] for i in r["instances"]]) for r in resources]


def test_a_state_with_provider_instances_goes_both_ways(ws):
    ws.write(INSTANCES).write(resource("random_id.inner", "byte_length = 1"), "part/main.tf")
    peer = ws.copy("tofu").init()
    ws.init().apply()
    peer.apply()
    assert providers(ws) == providers(peer)
    ours, theirs = ((member.folder / "terraform.tfstate").read_text() for member in (ws, peer))
    assert ws.write(theirs, "terraform.tfstate").is_settled() and peer.write(ours, "terraform.tfstate").is_settled()
    ws.run("state", "mv", 'random_id.own["b"]', 'random_id.own["z"]')
    assert ("own", None, ['.in["a"]', '.in["b"]']) in providers(ws)


def test_a_root_that_opentofu_has_applied_keeps_what_opentofu_keeps(ws):
    part = block('module "part"', 'source = "./part"')
    ws.write(resource("terraform_data.inner"), "part/main.tf")
    ws.write(part + resource("random_id.old", "byte_length = 1") + resource("random_id.stays", "byte_length = 1"))
    peer = ws.using("tofu").init()
    peer.apply()
    pinned = block("terraform", 'required_version = "~> 1.11.0"')
    counted = block('module "part"', 'source = "./part"', "count = 1")
    ws.write(
        pinned + counted + block("removed", "from = random_id.old") + resource("random_id.stays", "byte_length = 1")
    )
    expected = actions(peer)
    assert expected["random_id.old"] == ["forget"] and actions(ws.init()) == expected
    (ws.folder / ".terraform.lock.hcl").unlink()
    assert actions(ws.init()) == expected


def test_exclusions_agree_with_opentofu(ws):
    ws.write(CHAIN).init().write("# this week\nterraform_data.a[1]\r\n", "addresses")
    peer = ws.using("tofu")
    for flag in "-exclude=terraform_data.a", "-exclude-file=addresses", "-target-file=addresses":
        assert actions(ws, flag) == actions(peer, flag)
    ws.apply()
    for flag in "-exclude=terraform_data.b", "-exclude=terraform_data.a[0]":
        assert actions(ws, "-destroy", flag) == actions(peer, "-destroy", flag)


def test_a_saved_plan_keeps_its_exclusions_and_patterns(ws):
    ws.write(CHAIN).init().run("plan", "-exclude=terraform_data.a[*]", "-out=saved.plan")
    ws.run("apply", "-target=terraform_data.a[*]", "saved.plan", code=1).says("cannot change a saved plan")
    ws.run("apply", "-exclude=terraform_data.a[*]", "saved.plan")
    assert list(ws.managed()) == ["terraform_data.c"]


def test_a_saved_destroy_keeps_the_data_sources_that_an_excluded_object_needs(ws):
    for name in "kept", "gone":
        ws.write(
            block(f'data "terraform_remote_state" "{name}"', 'backend = "local"', 'config = { path = "other.json" }')
            + resource(f"terraform_data.{name}", f"input = data.terraform_remote_state.{name}.backend"),
            f"{name}.tf",
        )
    ws.write('{"version": 4, "terraform_version": "1.5.0"}', "other.json").init()
    for program in ws.using("tofu"), ws:
        program.apply()
        program.run("plan", "-destroy", "-exclude=terraform_data.kept", "-out=saved.plan")
        program.run("apply", "saved.plan")
        left = program.run("state", "list").stdout.split()
        assert left == ["data.terraform_remote_state.kept", "terraform_data.kept"]


def test_mistakes_in_targeting_change_nothing(ws):
    ws.write(CHAIN).init().write("# none\n\n  \n", "empty").write("terraform_data.c\nterraform_data.\n", "faulty")
    ws.apply("-target-file=empty", code=1).says("names no target")
    ws.apply("-exclude-file=faulty", code=1).says("faulty:2")
    ws.apply("-exclude-file=missing", code=1).says("cannot read missing")
    assert list(ws.write("# a\rterraform_data.c\r", "old-mac").changes("-target-file=old-mac")) == ["terraform_data.c"]
    ws.apply("-exclude=terraform_data.a", "-target=terraform_data.c", code=1).says("-exclude", "-target")
    assert not ws.managed()


@pytest.mark.parametrize("initialiser", ["tofu", None])
def test_every_command_works_out_a_backend_from_variables(ws, initialiser):
    backend = block("terraform", block('backend "local"', "path = lower(local.path)"))
    ws.write(block('variable "stage"') + block("locals", 'path = "${var.stage}.TFSTATE"') + backend + CHAIN)
    ws.using(initialiser or ws.program).init("-var=stage=live")
    ws.apply("-var=stage=live")
    assert (ws.folder / "live.tfstate").exists()
    ws.run("state", "list", "-var=stage=live").says("terraform_data.c")
    ws.run("taint", "-var=stage=live", "terraform_data.c")
    ws.run("output", code=1).says("`stage` has no value")
    ws.run("destroy", "-auto-approve", "-var=stage=test", code=1).says("backend has changed")
    ws.write('stage = "live"', "terraform.tfvars").run("show").says("tainted")


def test_a_secret_cannot_go_into_a_backend(ws):
    backend = block("terraform", block('backend "local"', "path = var.secret"))
    ws.write(block('variable "secret"', "sensitive = true") + backend)
    assert "Hunter2" not in ws.run("init", "-var=secret=Hunter2", code=1).says("cannot be sensitive").stderr


def test_sensitive_values_are_shown_only_on_request(ws):
    password = resource("random_password.p", "length = 12", "special = false")
    output = block('output "key"', "value = terraform_data.t.input", "sensitive = true")
    ws.write(password + resource("terraform_data.t", 'input = sensitive("Hunter2")') + output).init()
    assert "Hunter2" in ws.run("plan", "-show-sensitive").stdout
    applied = ws.apply("-concise").says("2 added").stdout
    assert "Creating..." not in applied and "Hunter2" not in applied
    made = ws.managed()["random_password.p"]["result"]
    for secret, command in [("Hunter2", ["output"]), (made, ["show"]), (made, ["state", "show", "random_password.p"])]:
        assert secret not in ws.run(*command).stdout and secret in ws.run(*command, "-show-sensitive").stdout


def test_json_into_writes_what_json_would_print(ws):
    def kinds(text):
        return sorted(json.loads(line)["type"] for line in text.splitlines())

    ws.write(CHAIN + block('output "o"', "value = 1")).init()
    events, twin = ws.folder / "events.json", ws.copy(ws.program)
    ws.apply("-json-into=events.json").says("Apply complete!")
    assert kinds(events.read_text()) == kinds(twin.apply("-json").stdout)
    ws.run("output", "-json-into=events.json").says("o = 1")
    assert events.read_text() == ws.run("output", "-json").stdout
    ws.write("broken {").run("plan", "-json-into=events.json", code=1).says("Error")
    assert "diagnostic" in kinds(events.read_text())
