"""Successive configurations, taken by the engine and by Terraform in twin folders: plans and states must agree."""

import json
import re
import zipfile

import pytest

from workspace import Workspace

# What providers make up afresh each time. Twins are compared by where such a value came from, not by the value.
RANDOM = {
    "terraform_data": ["id"],
    "null_resource": ["id"],
    "random_id": ["id", "hex", "dec", "b64_std"],
    "random_password": ["result", "bcrypt_hash"],
    "random_uuid": ["id"],
    "tls_private_key": [
        *["id", "private_key_pem", "private_key_openssh", "private_key_pem_pkcs8", "public_key_pem"],
        *["public_key_openssh", "public_key_fingerprint_md5", "public_key_fingerprint_sha256"],
    ],
    "tls_cert_request": ["id", "cert_request_pem"],
}


def leaves(value, path=""):
    """Each scalar and empty collection in a JSON value, by path."""
    if not value or not isinstance(value, (dict, list)):
        return {path: repr(value)}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, item in items for place, leaf in leaves(item, f"{path}/{key}").items()}


def assert_same(ours, theirs):
    ours, theirs = leaves(ours), leaves(theirs)
    differences = [
        f"{path}\n    engine:    {ours.get(path, 'absent')}\n    terraform: {theirs.get(path, 'absent')}"
        for path in sorted(ours | theirs)
        if ours.get(path) != theirs.get(path)
    ]
    assert not differences, "\n".join(differences[:40])


def blames(result, name, line):
    """Whether the errors point to that line of that file, as `main.tf:3` or as `main.tf line 3`."""
    return re.search(rf"{re.escape(name)}\W+(line )?{line}\b", result.stderr)


def change_facts(change):
    facts = {key: change.get(key) for key in ("actions", "before", "after")}
    # Only the paths that say true count, however the tree around them is padded.
    for key in ("after_unknown", "before_sensitive", "after_sensitive"):
        facts[key] = {path: True for path, leaf in leaves(change.get(key)).items() if leaf == "True"}
    return facts | {"replace_paths": sorted(map(json.dumps, change.get("replace_paths", [])))}


def plan_facts(plan):
    facts = {"resource_changes": {}, "resource_drift": {}}
    for section, entries in facts.items():
        for entry in plan.get(section, []):
            deposed = f" deposed {entry['change']['before']['id']}" if "deposed" in entry else ""
            why = {key: entry.get(key) for key in ("previous_address", "action_reason")}
            entries[entry["address"] + deposed] = change_facts(entry["change"]) | why
    facts["output_changes"] = {name: change_facts(change) for name, change in plan.get("output_changes", {}).items()}
    checked = [instance for check in plan.get("checks", []) for instance in check.get("instances", [])]
    return facts | {"checks": {instance["address"]["to_display"]: instance["status"] for instance in checked}}


def objects(state):
    for resource in state.get("resources", []):
        parts = [resource.get("module"), resource["mode"] == "data" and "data", resource["type"], resource["name"]]
        for instance in resource["instances"]:
            key = f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else ""
            yield ".".join(filter(None, parts)) + key, resource, instance


def state_facts(state):
    facts = {f"output.{name}": {"sensitive": False} | output for name, output in state.get("outputs", {}).items()}
    for address, resource, instance in objects(state):
        deposed = f" deposed {instance['attributes']['id']}" if "deposed" in instance else ""
        facts[address + deposed] = {
            "provider": resource["provider"].replace("registry.opentofu.org", "registry.terraform.io"),
            "schema_version": instance["schema_version"],
            "status": instance.get("status"),
            "attributes": instance["attributes"],
            "dependencies": sorted(instance.get("dependencies", [])),
            "create_before_destroy": instance.get("create_before_destroy", False),
            "sensitive_attributes": sorted(
                json.dumps(path, sort_keys=True) for path in instance.get("sensitive_attributes", [])
            ),
        }
    return facts


class Twin:
    def __init__(self, ws):
        self.ws, self.origins, self.printed, self.applies = ws, {}, "", 0

    def run(self, *arguments, code=0):
        result = self.ws.run(*arguments, code=code)
        self.printed += result.stdout + result.stderr
        return result

    def read(self, name):
        path = self.ws.folder / name
        return path.read_text() if path.exists() else ""

    def masked(self, text):
        for value in sorted(self.origins, key=len, reverse=True):
            text = text.replace(json.dumps(value)[1:-1], json.dumps(self.origins[value])[1:-1])
        return json.loads(text)

    def plan(self, *arguments):
        self.ws.init()
        self.run("plan", "-out=saved.plan", *arguments)
        return plan_facts(self.masked(json.dumps(json.loads(self.ws.run("show", "-json", "saved.plan").stdout))))

    def apply(self, *arguments, code=0):
        self.ws.write("", "log")
        self.run("apply", *arguments, "saved.plan", code=code)
        self.applies += 1
        state = json.loads(self.read("terraform.tfstate") or "{}")
        for address, resource, instance in objects(state):
            for name in RANDOM.get(resource["type"], []):
                if value := instance["attributes"][name]:
                    self.origins.setdefault(value, f"<{name} of {address} from apply {self.applies}>")
        return state_facts(self.masked(json.dumps(state))) | {"log": sorted(self.read("log").splitlines())}


class Twins:
    def __init__(self, ws):
        self.both = self.ours, self.theirs = Twin(ws), Twin(Workspace(ws.folder.with_name("twin"), "terraform"))

    def write(self, text, name="main.tf"):
        for twin in self.both:
            twin.ws.write(text, name)
        return self

    def remove(self, name):
        for twin in self.both:
            (twin.ws.folder / name).unlink()
        return self

    def step(self, *arguments, code=0, applying=()):
        """Plans and applies on both sides, comparing each time. Returns the actions other than no-op, by address."""
        expected = self.theirs.plan(*arguments)
        self.plan = self.ours.plan(*arguments)
        assert_same(self.plan, expected)
        expected = self.theirs.apply(*applying, code=code)
        self.state = self.ours.apply(*applying, code=code)
        assert_same(self.state, expected)
        actions = {address: " ".join(change["actions"]) for address, change in self.plan["resource_changes"].items()}
        return {a.replace("terraform_data.", ""): action for a, action in actions.items() if action != "no-op"}

    def refuse(self, *arguments, naming=(), name="main.tf"):
        """Both fail to plan, name the culprit, and point to the line marked `# here` if there is one."""
        for twin in self.both:
            before = twin.read("terraform.tfstate")
            result = twin.ws.run("init", code=None)
            result = result if result.code else twin.run("plan", *arguments, code=1)
            assert result.code == 1 and twin.read("terraform.tfstate") == before
            result.says(*naming)
            for number, line in enumerate(twin.read(name).splitlines(), 1):
                assert "# here" not in line or blames(result, name, number), result.stderr

    def ran(self, *operations):
        """In the last apply, each of these operations of `logged` resources ended before the next began."""
        expected = [f"{edge} {operation}" for operation in operations for edge in ("begin", "end")]
        for twin in self.both:
            assert [line for line in twin.read("log").splitlines() if line in expected] == expected

    def settle(self, *arguments):
        """Each program finds nothing to do in the folder that the other left."""
        for twin, other in (self.both, reversed(self.both)):
            assert twin.ws.using(other.ws.program).init().is_settled(*arguments), other.ws.program


def logged(name, body="", version=1):
    """A resource that is replaced when its version changes, and logs when it is created and destroyed."""
    # The pause makes operations overlap, and so fail `ran`, unless something holds them in order.
    command = "echo begin {0} >> log; sleep 0.1; echo end {0} >> log".format
    return f"""
        resource "terraform_data" "{name}" {{
          triggers_replace = {version}
          {body}
          provisioner "local-exec" {{ command = "{command(f"create {name}")}" }}
          provisioner "local-exec" {{
            when    = destroy
            command = "{command(f"destroy {name}")}"
          }}
        }}
    """


@pytest.fixture
def twins(ws):
    return Twins(ws)


def data(name, *lines):
    return f'resource "terraform_data" "{name}" {{\n' + "".join(f"  {line}\n" for line in lines) + "}\n"


def moved(old, new):
    return f"moved {{\n  from = {old}\n  to = {new}\n}}\n"


def call(name, *lines, source="./child"):
    return f'module "{name}" {{\n  source = "{source}"\n' + "".join(f"  {line}\n" for line in lines) + "}\n"


def assert_never_stored(twins, secret):
    for twin in twins.both:
        assert secret not in twin.printed + twin.ws.run("show", "-json", "saved.plan").stdout
        for path in [*twin.ws.folder.glob("terraform.tfstate*"), twin.ws.folder / "saved.plan"]:
            contents = [path.read_bytes()]
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as archive:
                    contents += [archive.read(name) for name in archive.namelist()]
            assert not any(secret.encode() in content for content in contents), path.name


CREATE_FIRST = "lifecycle { create_before_destroy = true }"
CHILD = 'variable "v" { default = 0 }\noutput "id" { value = terraform_data.x.id }\n' + data("x", "input = var.v")


# Instances and modules


def test_resource_is_created_updated_replaced_and_deleted(twins):
    def config(value, trigger):
        outputs = 'output "value" { value = terraform_data.a.output }\noutput "id" { value = terraform_data.a.id }\n'
        return data("a", f"input = {{ n = {value}, fixed = [true] }}", f"triggers_replace = {trigger}") + outputs

    assert twins.write(config(1, 1)).step() == {"a": "create"}
    assert twins.step() == {}
    assert twins.write(config(2, 1)).step() == {"a": "update"}
    assert twins.write(config(2, 2)).step() == {"a": "delete create"}
    assert twins.write('output "value" { value = "plain" }').step() == {"a": "delete"}
    twins.settle()


def test_count_grows_shrinks_and_keeps_the_first_instance_when_added_or_dropped(twins):
    assert twins.write(data("a", "input = 0")).step() == {"a": "create"}
    assert twins.write(data("a", "count = 3", "input = count.index")).step() == {"a[1]": "create", "a[2]": "create"}
    assert twins.write(data("a", "count = 2", "input = count.index")).step() == {"a[2]": "delete"}
    assert twins.write(data("a", "input = 0")).step() == {"a[1]": "delete"}
    twins.settle()


def test_for_each_follows_its_keys_and_chains_from_another_resource(twins):
    follower = data("b", "for_each = terraform_data.a", "input = [each.key, each.value.id]")
    twins.write(data("a", 'for_each = { x = 1, "y z" = 2 }', "input = each.value") + follower).step()
    assert twins.write(data("a", 'for_each = { x = 5, "q.r" = 2 }', "input = each.value") + follower).step() == {
        'a["x"]': "update",
        **{f'{name}["y z"]': "delete" for name in "ab"},
        **{f'{name}["q.r"]': "create" for name in "ab"},
    }
    twins.write(data("a", 'for_each = toset(["x"])', "input = each.value") + data("b", "count = 1")).step()
    twins.settle()


def test_bad_instance_keys_and_references_are_refused(twins):
    for line, culprit in [
        ("count = -1", "count"),
        ("count = 1.5", "count"),
        ('for_each = ["x"]', "for_each"),
        ("for_each = toset([1])", "for_each"),
        ('for_each = sensitive(toset(["x"]))', "for_each"),
        ("input = count.index", "count"),
        ("input = terraform_data.nowhere.id", "nowhere"),
        ("colour = 1", "colour"),
    ]:
        twins.write(data("a", f"{line} # here")).refuse(naming=[culprit])
    twins.write(data("hen", "input = terraform_data.egg.id") + data("egg", "input = terraform_data.hen.id"))
    twins.refuse(naming=["terraform_data.hen", "terraform_data.egg"])


def test_nested_modules_expand_with_count_and_for_each(twins):
    twins.write(CHILD, "child/main.tf")
    middle = 'variable "n" {}\noutput "ids" { value = module.inner[*].id }\n'
    twins.write(middle + call("inner", "count = var.n", "v = count.index", source="../child"), "middle/main.tf")

    def config(sizes):
        reader = data("all", "input = { for key, outer in module.outer : key => outer.ids }")
        return call("outer", f"for_each = {sizes}", "n = each.value", source="./middle") + reader

    assert len(twins.write(config("{ p = 2, q = 1 }")).step()) == 4
    assert twins.write(config("{ p = 1, r = 1 }")).step() == {
        "all": "update",
        'module.outer["p"].module.inner[1].x': "delete",
        'module.outer["q"].module.inner[0].x': "delete",
        'module.outer["r"].module.inner[0].x': "create",
    }
    twins.settle()


def test_module_depends_on_orders_everything_inside_it(twins):
    twins.write(logged("inside"), "child/main.tf")
    config = logged("first") + call("m", "depends_on = [terraform_data.first]")
    twins.write(config + logged("last", "depends_on = [module.m]")).step()
    twins.ran("create first", "create inside", "create last")
    twins.settle()
    twins.step("-destroy")
    twins.ran("destroy last", "destroy inside", "destroy first")


def test_provider_aliases_are_passed_to_modules_and_recorded(twins):
    child = """
        terraform {
          required_providers {
            null = { source = "hashicorp/null", configuration_aliases = [null.spare] }
          }
        }
        resource "null_resource" "usual" {}
        resource "null_resource" "spare" { provider = null.spare }
    """
    twins.write(child, "child/main.tf")
    providers = "".join(f'provider "null" {{ alias = "{alias}" }}\n' for alias in ("east", "west"))
    twins.write(providers + call("m", "providers = { null = null.east, null.spare = null.west }")).step()
    assert twins.state["module.m.null_resource.spare"]["provider"].endswith(".west")
    twins.settle()
    twins.write("").refuse(naming=["west"])
    assert set(twins.write(providers).step().values()) == {"delete"}


def test_dynamic_blocks_appear_and_disappear(twins):
    twins.write("""
        variable "subjects" { type = map(list(string)) }
        resource "tls_private_key" "k" { algorithm = "ED25519" }
        resource "tls_cert_request" "r" {
          private_key_pem = tls_private_key.k.private_key_pem
          dynamic "subject" {
            for_each = var.subjects
            iterator = it
            content {
              common_name    = it.key
              street_address = it.value
            }
          }
        }
    """)
    twins.step('-var=subjects={ shop = ["1 Mill Lane", "Yard"] }')
    assert twins.step("-var=subjects={}") == {"tls_cert_request.r": "delete create"}
    twins.settle("-var=subjects={}")


# The order of operations


def test_replacement_destroys_from_the_top_and_creates_from_the_bottom(twins):
    def config(version):
        return (
            logged("a", "", version) + logged("b", "", "terraform_data.a.id") + logged("c", "", "terraform_data.b.id")
        )

    twins.write(config(1)).step()
    twins.ran("create a", "create b", "create c")
    twins.write(config(2)).step()
    twins.ran("destroy c", "destroy b", "destroy a", "create a", "create b", "create c")
    twins.settle()
    twins.step("-destroy")
    twins.ran("destroy c", "destroy b", "destroy a")


def test_create_before_destroy_spreads_to_dependencies_only(twins):
    def config(version):
        middle = logged("b", CREATE_FIRST, "terraform_data.a.id")
        return logged("a", "", version) + middle + logged("c", "", "terraform_data.b.id")

    twins.write(config(1)).step()
    assert twins.write(config(2)).step() == {"a": "create delete", "b": "create delete", "c": "delete create"}
    # The old a and b are deposed by the time they go, and a deposed object runs no provisioner.
    twins.ran("destroy c", "create a", "create b", "create c")
    twins.settle()


def test_create_before_destroy_is_recorded_without_any_change_to_the_object(twins):
    twins.write(data("a") + data("b", "input = terraform_data.a.id")).step()
    assert twins.write(data("a") + data("b", "input = terraform_data.a.id", CREATE_FIRST) + data("c")).step() == {
        "c": "create"
    }
    assert twins.state["terraform_data.a"]["create_before_destroy"]
    twins.write(data("a") + data("b", "input = terraform_data.a.id")).step()
    assert not twins.state["terraform_data.a"]["create_before_destroy"]
    twins.settle()


def test_dropped_instances_are_destroyed_in_the_order_that_the_state_recalls(twins):
    def config(count):
        return logged("a", f"count = {count}") + logged("b", f"count = {count}\ninput = local.ids") + locals_

    locals_ = "locals { ids = terraform_data.a[*].id }"
    twins.write(config(1)).step()
    assert twins.write(config(0)).step() == {"a[0]": "delete", "b[0]": "delete"}
    twins.ran("destroy b", "destroy a")
    twins.settle()


# The lifecycle block


def test_prevent_destroy_stops_replacement_and_destruction_while_it_is_written(twins):
    guard = "lifecycle { prevent_destroy = true }"
    twins.write(data("vault", "input = 1", guard)).step()
    assert twins.write(data("vault", "input = 2", guard)).step() == {"vault": "update"}
    twins.settle()
    twins.refuse("-destroy", naming=["terraform_data.vault"])
    twins.write(data("vault", "triggers_replace = 1", guard)).refuse(naming=["terraform_data.vault"])
    twins.write(data("vault", "count = 0", guard)).refuse(naming=["terraform_data.vault"])
    assert twins.write("").step() == {"vault": "delete"}


def test_ignore_changes_covers_the_named_paths_until_a_replacement(twins):
    def config(triggers):
        ignoring = 'lifecycle { ignore_changes = [triggers["loose"], triggers["later"]] }'
        return f'resource "null_resource" "a" {{\n  triggers = {triggers}\n  {ignoring}\n}}\n'

    twins.write(config("{ loose = 1, firm = 1 }")).step()
    assert twins.write(config("{ loose = 2, firm = 1, later = 1 }")).step() == {}
    assert twins.write(config("{ firm = 1 }")).step() == {}
    assert twins.write(config("{ loose = 3, firm = 2 }")).step() == {"null_resource.a": "delete create"}
    assert twins.state["null_resource.a"]["attributes"]["triggers"] == {"loose": "3", "firm": "2"}
    twins.settle()


def test_ignore_changes_all_leaves_dependents_with_the_old_value(twins):
    def config(n):
        kept = data("a", f"input = {n}", f"triggers_replace = {n}", "lifecycle { ignore_changes = all }")
        return kept + data("b", f"input = [terraform_data.a.input, {n}]")

    twins.write(config(1)).step()
    assert twins.write(config(2)).step() == {"b": "update"}
    assert twins.state["terraform_data.b"]["attributes"]["input"]["value"] == [1, 2]
    twins.settle()


def test_replace_triggered_by_watches_a_resource_an_instance_or_an_attribute(twins):
    def config(inputs):
        watch = "lifecycle {{ replace_triggered_by = [terraform_data.source{}] }}".format
        return (
            data("source", "count = 2", f"input = {inputs}[count.index]")
            + data("whole", watch(""))
            + data("paired", "count = 2", watch("[count.index]"))
            + data("id_only", watch("[1].id"))
        )

    twins.write(config([1, 1])).step()
    expected = {"source[1]": "update", "whole": "delete create", "paired[1]": "delete create"}
    assert twins.write(config([1, 2])).step() == expected
    assert twins.step("-replace=terraform_data.source[1]")["id_only"] == "delete create"
    twins.settle()


# Conditions


def condition(kind, test, message):
    return f'{kind} {{\n  condition = {test}\n  error_message = "{message}"\n}}\n'


def test_preconditions_stop_the_plan_with_the_authors_message(twins):
    on_resource = condition("precondition", "var.n != 1", "resource dislikes ${var.n}")
    on_output = condition("precondition", "var.n != 2", "output dislikes ${var.n}")
    output = f'output "o" {{\n  value = var.n\n{on_output}}}\n'
    twins.write('variable "n" { type = number }\n' + data("a", f"lifecycle {{\n{on_resource}}}") + output)
    twins.refuse("-var=n=1", naming=["resource dislikes 1", "main.tf"])
    twins.refuse("-var=n=2", naming=["output dislikes 2", "main.tf"])
    assert twins.step("-var=n=3") == {"a": "create"}
    twins.settle("-var=n=3")


def test_postcondition_failing_at_apply_keeps_the_object_and_stops_its_dependents(twins):
    def config(value):
        guard = condition("postcondition", 'self.output == "ripe"', "still ${self.output}")
        return data("a", f'input = "{value}"', f"lifecycle {{\n{guard}}}") + data("b", "input = terraform_data.a.id")

    twins.write(config("green")).step(code=1)
    assert "still green" in twins.ours.printed and "terraform_data.b" not in twins.state
    twins.refuse(naming=["still green"])
    assert twins.write(config("ripe")).step() == {"a": "update", "b": "create"}
    twins.settle()


def test_variable_validation_sees_other_variables_and_waits_for_unknown_values(twins):
    rule = condition("validation", "length(var.v) <= var.most", "longer than ${var.most}")
    twins.write(
        f'variable "most" {{ default = 3 }}\nvariable "v" {{\n{rule}}}\n' + data("x", "input = var.v"), "child/m.tf"
    )
    twins.write(call("m", 'v = "four"')).refuse(naming=["longer than 3"])
    twins.write(data("a") + call("m", "v = terraform_data.a.id")).step(code=1)
    assert "module.m.terraform_data.x" not in twins.state
    assert twins.write(data("a") + call("m", "v = terraform_data.a.id", "most = 36")).step() == {"module.m.x": "create"}
    twins.settle()


def test_failed_check_block_warns_and_stops_nothing(twins):
    check = 'check "level" {\n' + condition("assert", "terraform_data.a.output > 5", "the tank is low") + "}\n"
    twins.write(data("a", "input = 1") + check).step()
    assert "the tank is low" in twins.ours.printed
    twins.step()
    assert twins.plan["checks"] == {"check.level": "fail"}
    twins.settle()
    twins.write(data("a", "input = 9") + check).step()
    twins.step()
    assert twins.plan["checks"] == {"check.level": "pass"}


# Refactoring


def test_moved_renames_a_resource_through_a_chain_and_with_an_update(twins):
    twins.write(data("a", "input = 1") + data("user", "input = terraform_data.a.id")).step()
    chain = moved("terraform_data.b", "terraform_data.c") + moved("terraform_data.a", "terraform_data.b")
    assert twins.write(data("c", "input = 2") + data("user", "input = terraform_data.c.id") + chain).step() == {
        "c": "update"
    }
    assert twins.plan["resource_changes"]["terraform_data.c"]["previous_address"] == "terraform_data.a"
    twins.settle()
    twins.write(data("c") + data("d") + moved("terraform_data.c", "terraform_data.d"))
    twins.refuse(naming=["terraform_data.c", "main.tf"])


def test_moved_takes_instances_from_count_to_for_each(twins):
    twins.write(data("a", "count = 3")).step()
    moves = moved("terraform_data.a[0]", 'terraform_data.a["x"]') + moved("terraform_data.a[2]", "terraform_data.alone")
    config = data("a", 'for_each = toset(["x", "y"])') + data("alone") + moves
    assert twins.write(config).step() == {"a[1]": "delete", 'a["y"]': "create"}
    twins.settle()


def test_moved_carries_a_resource_into_a_module_and_renames_the_module(twins):
    twins.write(CHILD, "child/main.tf").write(data("x", "input = 0")).step()
    assert twins.write(call("m") + moved("terraform_data.x", "module.m.terraform_data.x")).step() == {}
    assert twins.write(call("n", "count = 2") + moved("module.m", "module.n[1]")).step() == {"module.n[0].x": "create"}
    twins.write(data("y", "input = 0") + moved("terraform_data.x", "terraform_data.y"), "child/main.tf")
    assert twins.write(call("n", "count = 2")).step() == {}
    twins.settle()


def test_moved_turns_a_null_resource_into_terraform_data(twins):
    twins.write('resource "null_resource" "a" { triggers = { k = "v" } }').step()
    config = data("a", 'triggers_replace = { k = "v" }') + moved("null_resource.a", "terraform_data.a")
    assert twins.write(config).step() == {}
    assert twins.state["terraform_data.a"]["attributes"]["id"] == "<id of null_resource.a from apply 1>"
    twins.settle()


def test_removed_forgets_or_destroys(twins):
    twins.write(CHILD, "child/main.tf")
    kept = 'resource "local_file" "kept" {\n  filename = "kept.txt"\n  content = "still here"\n}\n'
    twins.write(kept + data("gone", 'input = "farewell"') + call("m")).step()
    twins.write("""
        removed {
          from = local_file.kept
          lifecycle { destroy = false }
        }
        removed {
          from = module.m
          lifecycle { destroy = false }
        }
        removed {
          from = terraform_data.gone
          lifecycle { destroy = true }
          provisioner "local-exec" {
            when    = destroy
            command = "echo ${self.input} >> log"
          }
        }
    """)
    assert twins.step() == {"local_file.kept": "forget", "module.m.x": "forget", "gone": "delete"}
    assert twins.state == {"log": ["farewell"]} and twins.ours.read("kept.txt") == "still here"
    twins.settle()


# Failures


def test_failed_provisioner_taints_unless_told_to_continue(twins):
    twins.write(
        data("a", 'provisioner "local-exec" { command = "test -f ready" }')
        + data("after", "input = terraform_data.a.id")
        + data("lenient", 'provisioner "local-exec" {', '  command = "false"', "  on_failure = continue", "}")
    )
    twins.step(code=1)
    assert twins.state["terraform_data.a"]["status"] == "tainted"
    assert twins.write("", "ready").step() == {"a": "delete create", "after": "create"}
    twins.settle()


def test_failed_replacement_leaves_a_deposed_object_for_the_next_run(twins):
    def config(name):
        file = f'resource "local_file" "a" {{\n  filename = "{name}"\n  content = "{name}"\n  {CREATE_FIRST}\n}}\n'
        gate = 'provisioner "local-exec" { command = "test ${local_file.a.filename} = old -o -f ready" }'
        return file + data("user", "triggers_replace = local_file.a.id", gate)

    twins.write(config("old")).step()
    twins.write(config("new")).step(code=1)
    [deposed] = [address for address in twins.state if "deposed" in address]
    assert twins.ours.read("old") == "old"
    assert twins.write("", "ready").step() == {deposed: "delete", "user": "delete create"}
    assert twins.ours.read("old") == ""
    twins.settle()


def test_failed_destroy_provisioner_keeps_the_object_and_what_it_depends_on(twins):
    gate = ['provisioner "local-exec" {', "  when = destroy", '  command = "test -f ready"', "}"]
    twins.write(data("base") + data("a", "input = terraform_data.base.id", *gate) + data("other")).step()
    twins.step("-destroy", code=1)
    assert set(twins.state) == {"terraform_data.base", "terraform_data.a", "log"}
    twins.step()
    twins.settle()
    assert len(twins.write("", "ready").step("-destroy")) == 3


# Options of the plan


def test_target_takes_dependencies_when_creating_and_dependents_when_destroying(twins):
    twins.write(CHILD, "child/main.tf")
    chain = data("a") + data("b", "count = 2", "input = terraform_data.a.id")
    twins.write(chain + call("m", "v = terraform_data.b[0].id") + data("apart"))
    assert twins.step("-target=terraform_data.b[1]") == {"a": "create", "b[1]": "create"}
    assert twins.step("-target=module.m") == {"b[0]": "create", "module.m.x": "create"}
    assert twins.step() == {"apart": "create"}
    twins.settle()
    assert set(twins.step("-destroy", "-target=terraform_data.b")) == {"b[0]", "b[1]", "module.m.x"}


def test_replace_option_replaces_the_one_instance(twins):
    ids = 'resource "random_id" "a" {\n  for_each = toset(["x", "y"])\n  byte_length = 16\n}\n'
    twins.write(
        ids + data("user", 'input = "id-${random_id.a["x"].hex}"') + data("idle", 'input = random_id.a["y"].hex')
    )
    twins.step()
    assert twins.step('-replace=random_id.a["x"]') == {'random_id.a["x"]': "delete create", "user": "update"}
    twins.settle()


FILE = 'resource "local_file" "a" {\n  filename = "a.txt"\n  content = "wanted"\n}\n'


def test_drift_is_repaired_unless_refresh_is_off(twins):
    twins.write(FILE + data("user", "input = local_file.a.content_md5")).step()
    assert twins.write("meddled", "a.txt").step("-refresh=false") == {}
    assert twins.step() == {"local_file.a": "create", "user": "update"}
    assert twins.plan["resource_drift"]["local_file.a"]["actions"] == ["delete"]
    assert twins.ours.read("a.txt") == "wanted"
    twins.settle()


def test_refresh_only_records_drift_and_outputs_and_changes_no_object(twins):
    twins.write(FILE + data("a", "input = 1")).step()
    twins.remove("a.txt").write(FILE + data("a", "input = 2") + 'output "o" { value = terraform_data.a.output }')
    assert twins.step("-refresh-only") == {}
    assert set(twins.state) == {"terraform_data.a", "output.o", "log"} and twins.state["output.o"]["value"] == 1
    assert twins.step() == {"local_file.a": "create", "a": "update"}
    twins.settle()


def test_saved_plan_outlives_edits_to_the_configuration_but_not_to_the_state(twins):
    twins.write(data("a", "input = 1")).step()
    for twin in twins.both:
        twin.ws.write(data("a", "input = 2")).run("plan", "-out=first.plan")
        twin.ws.write(data("a", "input = 3")).run("plan", "-out=second.plan")
        twin.run("apply", "first.plan")
        twin.run("apply", "second.plan", code=1)
        assert twin.ws.managed()["terraform_data.a"]["input"]["value"] == 2
    assert twins.step() == {"a": "update"}
    twins.settle()


# Data sources, secrets and provider functions


def test_data_sources_wait_for_unknown_arguments_and_pending_dependencies(twins):
    def config(word):
        return f"""
            resource "local_file" "a" {{
              filename = "a.txt"
              content  = "{word}"
            }}
            data "local_file" "pending" {{ filename = local_file.a.filename }}
            data "external" "unknown" {{
              program = ["cat"]
              query   = {{ sum = local_file.a.content_md5 }}
            }}
            data "external" "early" {{
              program = ["cat"]
              query   = {{ word = "{word}" }}
            }}
            output "read" {{ value = [data.local_file.pending.content, data.external.unknown.result] }}
            output "early" {{ value = data.external.early.result }}
        """

    reads = {"data.local_file.pending": "read", "data.external.unknown": "read"}
    assert twins.write(config("one")).step() == {"local_file.a": "create"} | reads
    assert twins.write(config("two")).step() == {"local_file.a": "delete create"} | reads
    twins.settle()


def test_sensitive_values_are_tracked_and_never_printed(twins):
    twins.write(CHILD, "child/main.tf")
    config = """
        variable "word" { sensitive = true }
        resource "random_password" "p" { length = 24 }
        resource "null_resource" "a" {
          triggers = { open = "plain", shut = "<${var.word}>", made = random_password.p.result }
          provisioner "local-exec" { command = "echo ${var.word}" }
        }
        output "o" {
          value     = null_resource.a.triggers
          sensitive = true
        }
    """
    twins.write(config).step("-var=word=quince-one")
    twins.step("-var=word=quince-two")
    for twin in twins.both:
        twin.run("show")
        twin.run("output")
        twin.run("state", "show", "null_resource.a")
        assert "plain" in twin.printed and "quince" not in twin.printed
        assert twin.ws.outputs()["o"]["made"] not in twin.printed
    twins.settle("-var=word=quince-two")
    twins.write('output "leak" { # here\n  value = [sensitive(1)]\n}\n').refuse(naming=["sensitive"])


def test_change_of_sensitivity_alone_is_an_update(twins):
    def config(value):
        return f'resource "null_resource" "a" {{ triggers = {{ k = {value} }} }}'

    twins.write(config('"v"')).step()
    assert twins.write(config('sensitive("v")')).step() == {"null_resource.a": "update"}
    twins.settle()
    assert twins.write(config('"v"')).step() == {"null_resource.a": "update"}


def test_ephemeral_variable_is_given_again_at_apply_and_never_stored(twins):
    variable = 'variable "token" {\n  type = string\n  ephemeral = true\n}\n'
    use = ['provisioner "local-exec" {', 'command = "echo $T > used"', "environment = { T = var.token }", "}"]
    twins.write(variable + data("a", *use)).step("-var=token=medlar-plan", applying=["-var=token=medlar-apply"])
    assert twins.ours.read("used") == "medlar-apply\n"
    assert_never_stored(twins, "medlar")
    twins.settle("-var=token=another")
    twins.write(variable + data("a", "input = var.token # here")).refuse("-var=token=x", naming=["input"])


def test_write_only_argument_takes_an_ephemeral_resource_and_is_never_stored(aws, cloud):
    def apply(version):
        aws.write(f"""
            ephemeral "random_password" "p" {{
              length  = 24
              special = false
            }}
            resource "aws_ssm_parameter" "p" {{
              name             = "password"
              type             = "SecureString"
              value_wo         = ephemeral.random_password.p.result
              value_wo_version = {version}
            }}
        """).init()
        printed = aws.apply()
        secret = cloud.client("ssm").get_parameter(Name="password", WithDecryption=True)["Parameter"]["Value"]
        assert len(secret) == 24
        assert secret not in str(printed) + (aws.folder / "terraform.tfstate").read_text()
        return secret

    assert apply(1) == apply(1) != apply(2)
    assert aws.using("terraform").init().is_settled()


def test_provider_functions_work_on_known_and_unknown_values(twins):
    twins.write("""
        terraform {
          required_providers {
            clock     = { source = "hashicorp/time" }
            terraform = { source = "terraform.io/builtin/terraform" }
          }
        }
        resource "time_offset" "due" {
          provider     = clock
          base_rfc3339 = "2031-02-27T10:00:00Z"
          offset_days  = 2
        }
        resource "terraform_data" "start" { input = "2024-12-30T00:00:00Z" }
        output "known" { value = provider::clock::rfc3339_parse(time_offset.due.base_rfc3339) }
        output "later" { value = provider::clock::rfc3339_parse(terraform_data.start.output).iso_week }
        output "encoded" { value = provider::terraform::encode_tfvars({ a = [1, "x"], long_name = { b = null } }) }
        output "decoded" { value = provider::terraform::decode_tfvars("a = [1, true]") }
        output "expression" { value = provider::terraform::encode_expr({ "a b" = "$${c}" }) }
    """).step()
    assert twins.state["output.later"]["value"] == 1
    twins.settle()
    twins.write('output "o" { value = provider::absent::f(1) } # here').refuse(naming=["absent"])
