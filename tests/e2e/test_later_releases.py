"""What the peers have released since the versions in the lab, by their documentation."""

import json

from samples import block, resource


def storing(*lines):
    variable = block('variable "v"', "ephemeral = true")
    return variable + resource("terraform_data.a", block("store", "input = var.v", *lines))


def stored(ws):
    store = ws.managed()["terraform_data.a"]["store"]
    assert store["input"] is None
    return [store[name] and store[name]["value"] for name in ("output", "sensitive_output")]


def test_a_store_follows_its_input_and_keeps_it_out_of_the_plan(ws):
    ws.write(storing()).init()
    assert "Hunter2" not in json.dumps(ws.plan("-var=v=Hunter2"))
    ws.run("apply", "-var=v=later", "saved.plan")
    assert stored(ws) == ["later", None] and ws.is_settled("-var=v=later")
    ws.apply("-var=v=next").says("0 added, 1 changed")
    ws.run("state", "show", "terraform_data.a").says('output = "next"')
    ws.write(storing("replace = true")).apply("-var=v=next").says("0 added, 1 changed")
    ws.apply("-var=v=last").says("1 added, 0 changed, 1 destroyed")
    assert stored(ws) == ["last", None]


def test_a_store_with_a_version_changes_only_with_it(ws):
    ws.write(storing("sensitive = true", "version = 1")).init().apply("-var=v=Hunter2")
    assert stored(ws) == [None, "Hunter2"] and ws.is_settled("-var=v=other")
    assert "Hunter2" not in ws.run("show").stdout
    assert "Hunter" not in ws.write(storing("sensitive = true", "version = 2")).apply("-var=v=Hunter3").stdout
    assert stored(ws) == [None, "Hunter3"]
    ws.run("destroy", "-auto-approve", "-var=v=any").says("1 destroyed")


def test_a_state_with_an_empty_store_is_read_and_the_peer_reads_ours(ws):
    ws.write(resource("terraform_data.a", "input = 1")).init().apply()
    path = ws.folder / "terraform.tfstate"
    assert "store" not in path.read_text()
    path.write_text(path.read_text().replace('"triggers_replace"', '"store": null, "triggers_replace"'))
    assert ws.is_settled() and ws.using("terraform").is_settled()
    ws.run("show").says("input = 1")


def test_state_show_and_workspace_list_as_json(ws):
    ws.write(resource("terraform_data.a", "input = 12345678901234567890.5")).init().apply()
    whole = json.loads(ws.run("show", "-json").stdout)["values"]["root_module"]["resources"][0]
    one = json.loads(ws.run("state", "show", "-json", "terraform_data.a").stdout)
    assert one == {"format_version": "1.0", "resource": whole, "diagnostics": []}
    failed = json.loads(ws.run("state", "show", "-json", "terraform_data.b", code=1).stdout)
    assert [diagnostic["severity"] for diagnostic in failed["diagnostics"]] == ["error"]
    ws.run("workspace", "new", "dev")
    listed = json.loads(ws.run("workspace", "list", "-json").stdout)["workspaces"]
    assert listed == [{"name": "default", "is_current": False}, {"name": "dev", "is_current": True}]


def test_a_variable_chooses_a_provider_and_its_version(ws):
    required = 'random = { source = "${var.owner}/random", version = var.range }'
    variables = block('variable "owner"', "const = true") + block('variable "range"', 'default = ">= 3"')
    ws.write(variables + block("terraform", block("required_providers", required)))
    ws.write(resource("random_id.a", "byte_length = 1"), "random.tf").run("init", code=1).says("`owner` has no value")
    ws.init("-var=owner=hashicorp").run("plan", "-var=owner=hashicorp", "-out=saved.plan")
    ws.run("plan", "-var=owner=hashicorp", "-var=range=< 1", code=1).says("init")
    ws.run("apply", "saved.plan").says("1 added")
    ws.run("state", "list").says("random_id.a")
