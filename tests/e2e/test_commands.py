"""The command line as scripts and wrappers use it: subcommands, flags, variables of the environment, JSON output."""

import json
import os
import pty
import re
import select

import pytest

from workspace import Workspace

SITE = """
variable "size" { default = 2 }
resource "random_password" "key" { length = 12 }
resource "terraform_data" "web" {
  count = var.size
  input = { name = "web-${count.index}", ports = [80, 443] }
}
module "store" {
  source   = "./store"
  for_each = toset(["eu"])
  owner    = terraform_data.web[0].id
}
output "first" { value = terraform_data.web[0].input.name }
output "ports" { value = terraform_data.web[0].input.ports }
output "key" {
  value     = random_password.key.result
  sensitive = true
}
"""
STORE = 'variable "owner" {}\nresource "terraform_data" "disk" { input = var.owner }\n'
KEY, WEB, DISK = "random_password.key", "terraform_data.web", 'module.store["eu"].terraform_data.disk'
WORD = """
variable "word" { default = "plain" }
resource "terraform_data" "a" { input = var.word }
output "word" { value = terraform_data.a.output }
"""


@pytest.fixture
def peer(ws):
    """Terraform, in a folder of its own where it has applied SITE."""
    peer = Workspace(ws.folder.with_name("peer"), "terraform").write(SITE).write(STORE, "store/main.tf").init()
    peer.apply()
    return peer


@pytest.fixture
def site(ws, peer):
    """The engine, with a copy of Terraform's configuration and state."""
    return hand_over(peer, ws.write(SITE).write(STORE, "store/main.tf")).init()


def hand_over(giver, taker):
    return taker.write((giver.folder / "terraform.tfstate").read_text(), "terraform.tfstate")


def stored(ws):
    return json.loads((ws.folder / "terraform.tfstate").read_text())


def pending(ws, *arguments):
    return {address: c["actions"] for address, c in ws.changes(*arguments).items() if c["actions"] != ["no-op"]}


def document(ws, *arguments):
    """A command's JSON, without what tells the programs or their default registries apart."""
    text = ws.run(*arguments).stdout.replace("registry.opentofu.org", "registry.terraform.io")
    return json.loads(text, object_hook=lambda fields: {k: v for k, v in fields.items() if k != "terraform_version"})


def events(result):
    """The lines of -json output by their type."""
    by_type = {}
    for event in map(json.loads, result.stdout.splitlines()):
        assert {"@level", "@message", "@timestamp"} <= set(event)
        by_type.setdefault(event["type"], []).append(event)
    return by_type


def test_state_list_prints_addresses_and_filters_them(site):
    assert site.run("state", "list").stdout.splitlines() == [KEY, f"{WEB}[0]", f"{WEB}[1]", DISK]
    assert site.run("state", "list", WEB).stdout.splitlines() == [f"{WEB}[0]", f"{WEB}[1]"]
    assert site.run("state", "list", "module.store").stdout.splitlines() == [DISK]


def test_state_show_prints_one_object_and_hides_its_secrets(site):
    assert "web-0" not in site.run("state", "show", f"{WEB}[1]").says("web-1", site.managed()[f"{WEB}[1]"]["id"]).stdout
    assert site.managed()[KEY]["result"] not in site.run("state", "show", KEY).says("length").stdout
    site.run("state", "show", "terraform_data.absent", code=1)


def test_state_mv_renames_an_object_but_never_over_another(site, peer):
    before = stored(site)
    site.run("state", "mv", f"{WEB}[0]", f"{WEB}[1]", code=1)
    assert stored(site)["resources"] == before["resources"]
    site.run("state", "mv", KEY, "random_password.secret")
    assert stored(site)["serial"] > before["serial"] and stored(site)["lineage"] == before["lineage"]
    renamed = re.sub(r"(random_password\W+)key", r"\1secret", SITE)
    assert hand_over(site, peer).write(renamed).is_settled()


def test_state_rm_forgets_what_it_is_told_and_no_more(site):
    site.run("state", "rm", "-dry-run", KEY).says(KEY)
    site.run("state", "rm", "terraform_data.absent", code=1)
    site.run("state", "rm", f"{WEB}[1]", "module.store")
    assert list(site.managed()) == [KEY, f"{WEB}[0]"]


def test_state_push_takes_back_what_state_pull_gave(site):
    state = json.loads(site.run("state", "pull").stdout)
    assert (state["version"], state["lineage"]) == (4, stored(site)["lineage"])
    state["serial"] += 1
    state["resources"] = [resource for resource in state["resources"] if resource["name"] != "disk"]
    site.run("state", "push", "-", stdin=json.dumps(state))
    assert pending(site) == {DISK: ["create"]}


@pytest.mark.parametrize(
    "change", [{"serial": 0}, {}, {"serial": 99, "lineage": "other"}], ids=["older", "same_serial", "other_lineage"]
)
def test_state_push_refuses_a_state_that_does_not_follow_unless_forced(site, change):
    before = stored(site)
    site.write(json.dumps(before | {"resources": before["resources"][:1]} | change), "pushed.json")
    site.run("state", "push", "pushed.json", code=1).says("lineage" if "lineage" in change else "serial")
    assert stored(site) == before
    site.run("state", "push", "-force", "pushed.json")
    assert list(site.managed()) == [KEY]


def test_state_replace_provider_changes_the_address_and_nothing_else(site):
    before, old, new = site.managed(), "registry.opentofu.org/hashicorp/random", "example.test/acme/random"
    site.write(json.dumps(stored(site)).replace("registry.terraform.io", "registry.opentofu.org"), "terraform.tfstate")
    site.run("state", "replace-provider", "-auto-approve", old, new)
    providers = {resource["provider"] for resource in stored(site)["resources"]}
    assert providers == {f'provider["{new}"]', 'provider["terraform.io/builtin/terraform"]'}
    assert site.managed() == before


def test_taint_makes_both_programs_replace_an_object_until_untaint(site, peer):
    site.run("taint", f"{WEB}[1]")
    assert pending(site) == pending(hand_over(site, peer)) == {f"{WEB}[1]": ["delete", "create"]}
    site.run("untaint", f"{WEB}[1]")
    assert site.is_settled()
    site.run("taint", "terraform_data.absent", code=1)


def test_output_gives_a_secret_only_when_asked_for_it(site, peer):
    secret = site.managed()[KEY]["result"]
    assert secret not in site.run("output").says('first = "web-0"', "key =", "sensitive").stdout
    assert site.run("output", "-raw", "key").stdout == secret
    assert document(site, "output", "-json") == document(peer, "output", "-json")


def test_output_prints_one_value_for_scripts(site):
    assert site.run("output", "first").stdout == '"web-0"\n'
    assert site.run("output", "-raw", "first").stdout == "web-0"
    assert document(site, "output", "-json", "ports") == [80, 443]
    assert site.run("output", "-raw", "ports", code=1).stdout == ""
    assert site.run("output", "-raw", "absent", code=1).says("absent").stdout == ""


def test_show_json_of_a_state_is_what_terraform_shows(site, peer):
    ours, theirs = document(site, "show", "-json"), document(peer, "show", "-json")
    assert ours["format_version"].startswith("1.") and ours["values"] == theirs["values"]


@pytest.mark.parametrize(
    "part", ["variables", "planned_values", "resource_changes", "output_changes", "prior_state", "configuration"]
)
def test_show_json_of_a_plan_is_what_terraform_shows(site, peer, part):
    for member in site, peer:
        member.write(SITE.replace("443", "8443")).run("plan", "-var=size=3", f"-replace={KEY}", "-out=saved.plan")
    ours, theirs = (document(member, "show", "-json", "saved.plan") for member in (site, peer))
    assert ours["format_version"].startswith("1.") and ours[part] == theirs[part]


def test_plan_json_streams_the_changes_and_their_sum(site):
    seen = events(site.run("plan", "-json", "-var=size=1", f"-replace={DISK}"))
    changes = {event["change"]["resource"]["addr"]: event["change"]["action"] for event in seen["planned_change"]}
    assert next(iter(seen)) == "version" and changes == {f"{WEB}[1]": "delete", DISK: "replace"}
    [summary] = seen["change_summary"]
    assert summary["changes"].items() >= {"add": 1, "change": 0, "remove": 2, "operation": "plan"}.items()
    assert summary["@message"] == "Plan: 1 to add, 0 to change, 2 to destroy."


def test_apply_json_streams_the_progress_and_the_outputs(site):
    seen = events(site.apply("-json", "-var=size=3"))
    for [event] in seen["apply_start"], seen["apply_complete"]:
        assert (event["hook"]["resource"]["addr"], event["hook"]["action"]) == (f"{WEB}[2]", "create")
    assert seen["change_summary"][-1]["changes"].items() >= {"add": 1, "remove": 0, "operation": "apply"}.items()
    outputs = seen["outputs"][-1]["outputs"]
    assert outputs["first"]["value"] == "web-0" and outputs["key"]["sensitive"] and "value" not in outputs["key"]


def test_json_output_reports_an_error_as_an_event_with_its_place(ws):
    ws.write('resource "terraform_data" "a" {\n  input = var.absent\n}\n').init()
    [event] = events(ws.run("plan", "-json", code=1))["diagnostic"]
    assert event["@level"] == event["diagnostic"]["severity"] == "error"
    assert (event["diagnostic"]["range"]["filename"], event["diagnostic"]["range"]["start"]["line"]) == ("main.tf", 2)


def test_version_json_names_a_version_the_platform_and_the_providers(site, peer):
    ours, theirs = document(site, "version", "-json"), document(peer, "version", "-json")
    assert (ours["platform"], ours["provider_selections"]) == (theirs["platform"], theirs["provider_selections"])
    assert re.match(r"\d+\.\d+\.\d+", json.loads(site.run("version", "-json").stdout)["terraform_version"])


def test_providers_schema_json_is_what_terraform_shows(site, peer):
    ours, theirs = (
        document(member, "providers", "schema", "-json")["provider_schemas"]["registry.terraform.io/hashicorp/random"]
        for member in (site, peer)
    )
    assert (ours["provider"], ours["resource_schemas"]) == (theirs["provider"], theirs["resource_schemas"])


def test_graph_is_dot_with_an_edge_for_a_dependency(ws):
    ws.write(WORD + 'resource "terraform_data" "b" { input = terraform_data.a.id }')
    dot = ws.init().run("graph").stdout
    assert dot.startswith("digraph") and dot.count("{") == dot.count("}")
    assert re.search(r'terraform_data\.b\b[^"]*" -> "[^"]*terraform_data\.a\b', dot)


def test_workspaces_are_made_selected_listed_and_deleted(ws):
    def listing():
        return ws.run("workspace", "list").stdout.split()

    ws.write(WORD.replace("var.word", "terraform.workspace")).init().run("workspace", "new", "blue")
    ws.apply()
    assert ws.outputs() == {"word": "blue"} and listing() == ["default", "*", "blue"]
    assert ws.using("terraform").run("workspace", "show").stdout == "blue\n"
    ws.run("workspace", "new", "blue", code=1)
    ws.run("workspace", "select", "green", code=1)
    ws.run("workspace", "select", "-or-create", "green")
    assert ws.run("workspace", "show").stdout == "green\n"
    ws.run("workspace", "delete", "green", code=1)  # It is the selected one.
    ws.run("workspace", "delete", "blue", code=1)  # It still manages something.
    ws.run("workspace", "select", "default")
    ws.run("workspace", "delete", "green")
    ws.run("workspace", "delete", "-force", "blue")
    assert listing() == ["*", "default"]


def test_tf_workspace_overrides_the_selected_workspace(ws):
    ws.write(WORD).init().run("workspace", "new", "blue")
    ws.run("workspace", "new", "green")
    Workspace(ws.folder, ws.program, {"TF_WORKSPACE": "blue"}).apply()
    assert ws.outputs() == {}
    ws.run("workspace", "select", "blue")
    assert ws.outputs() == {"word": "plain"}


def test_chdir_works_in_another_folder_but_keeps_path_cwd(ws):
    unit = Workspace(ws.folder / "unit", "terraform").write(WORD + 'output "cwd" { value = path.cwd }')
    unit.write('word = "inner"', "chosen.tfvars")
    ws.run("-chdir=unit", "init")
    ws.run("-chdir=unit", "apply", "-auto-approve", "-var-file=chosen.tfvars")
    assert unit.outputs() == {"word": "inner", "cwd": str(ws.folder)} and os.listdir(ws.folder) == ["unit"]


def test_tf_data_dir_takes_the_place_of_dot_terraform(ws, tmp_path):
    ws.env = {"TF_DATA_DIR": str(tmp_path / "data")}
    ws.write(SITE).write(STORE, "store/main.tf").init().apply()
    assert len(ws.managed()) == 4 and os.listdir(tmp_path / "data") and not (ws.folder / ".terraform").exists()


def test_tf_cli_args_of_a_command_reach_that_command_and_yield_to_its_flags(ws):
    ws.env = {"TF_CLI_ARGS_plan": "-var 'word=two words' -lock=false"}
    assert ws.write(WORD).init().changes()["terraform_data.a"]["after"]["input"] == "two words"
    assert ws.changes("-var=word=typed")["terraform_data.a"]["after"]["input"] == "typed"
    ws.apply()
    assert ws.outputs() == {"word": "plain"}


def test_exit_codes_and_summary_lines_tell_a_script_what_happened(ws):
    ws.write(WORD).init().run("plan").says("Plan: 1 to add, 0 to change, 0 to destroy.")
    ws.run("plan", "-detailed-exitcode", code=2)
    ws.apply().says("Apply complete! Resources: 1 added, 0 changed, 0 destroyed.")
    ws.run("plan", "-detailed-exitcode").says("No changes.")
    ws.write('output "more" { value = 1 }', "more.tf").run("plan", "-detailed-exitcode", code=2)
    ws.write("output {", "more.tf").run("plan", "-detailed-exitcode", code=1)
    # Status 2 would read as "there are changes".
    ws.write("", "more.tf").run("plan", "-detailed-exitcode", "-no-such-flag", code=1).says("no-such-flag")


@pytest.mark.parametrize(
    "flags",
    [
        "-var word=-a=b -parallelism 2 -auto-approve",
        "-var=word=-a=b -parallelism=2 -auto-approve=true -input=false",
        "--var word=-a=b --parallelism=2 --auto-approve",
    ],
)
def test_flags_may_be_spelled_in_each_usual_way(ws, flags):
    ws.write(WORD).init().run("apply", *flags.split())
    assert ws.outputs() == {"word": "-a=b"}


@pytest.mark.parametrize("answer, code", [("yes", 0), ("no", 1), ("y", 1)])
def test_apply_on_a_terminal_shows_the_plan_and_goes_on_only_after_yes(ws, answer, code):
    ws.write(WORD).init().env = {"TF_INPUT": "1"}
    keyboard, terminal = pty.openpty()
    process, screen = ws.start("apply", stdin=terminal, stdout=terminal, stderr=terminal), b""
    try:
        while not re.search(rb"(?s)Plan: 1 to add.*yes", screen):
            assert select.select([keyboard], [], [], 20)[0], screen
            screen += os.read(keyboard, 4096)
        assert not ws.managed()
        os.write(keyboard, f"{answer}\n".encode())
        assert process.wait(60) == code
    finally:
        process.kill()
        os.close(keyboard)
        os.close(terminal)
    assert bool(ws.managed()) == (answer == "yes")


@pytest.mark.parametrize("flag", ["-input=true", "-input=false"])
def test_apply_with_nobody_to_approve_it_changes_nothing(ws, flag):
    ws.write(WORD).init().env = {"TF_INPUT": "1"}
    ws.run("apply", flag, code=1)
    assert not ws.managed()


def terragrunt(ws, program, *arguments, **options):
    home = ws.folder.with_name("home")
    home.mkdir(exist_ok=True)
    wrapper = Workspace(ws.folder, "terragrunt", {"HOME": str(home)})
    return wrapper.run("run", "--all", "--non-interactive", "--tf-path", program, "--", *arguments, **options)


def write_units(ws):
    """Two Terragrunt units, of which `app` takes its input from an output of `base`."""
    ws.write(WORD, "base/main.tf").write('inputs = { word = "base" }', "base/terragrunt.hcl")
    unit = 'dependency "base" { config_path = "../base" }\ninputs = { word = "${dependency.base.outputs.word}+app" }'
    ws.write(WORD, "app/main.tf").write(unit, "app/terragrunt.hcl")
    for name in "base", "app":
        backend = f'terraform {{\n  backend "local" {{ path = "{ws.folder / name / "terraform.tfstate"}" }}\n}}\n'
        ws.write(backend, f"{name}/backend.tf")
    return [Workspace(ws.folder / name, "terraform") for name in ("base", "app")]


def test_terragrunt_runs_two_dependent_units_through_the_engine(ws):
    base, app = write_units(ws)
    terragrunt(ws, ws.program, "apply")
    assert stored(app)["outputs"]["word"]["value"] == "base+app"
    terragrunt(ws, "terraform", "plan", "-detailed-exitcode")
    terragrunt(ws, ws.program, "destroy")
    assert not base.managed() and not app.managed()
