"""The promises of docs/adoption.md that no other file of cases tries, one sentence at a time."""

import json

import pytest

from samples import GROUP, OR_CREATE, OWN, adoptions, block, importing, resource

PORT = "random_integer.port"
ROLE = "postgresql_role"
LATE_NAME = resource("terraform_data.name", 'input = "app"')
LATE_ID = "${terraform_data.name.output}"
SECRET = block('variable "secret"', "sensitive = true")


def port(*lines, name="port"):
    return resource(f"random_integer.{name}", "min = 1", "max = 9", *lines)


def role(name, *lines, label=None):
    return resource(f"{ROLE}.{label or name}", f'name = "{name}"', *lines)


def lifecycle(*lines):
    return block("lifecycle", *lines)


@pytest.fixture
def sql(ws, postgres):
    """Runs a statement on a server that has no role yet, and that the workspace's provider talks to."""

    def roles():
        return postgres("select rolname from pg_roles where rolname !~ '^(pg_|lab$)' order by 1").split()

    for name in roles():
        postgres(f'drop role "{name}"')
    settings = 'host = "127.0.0.1"', 'username = "lab"', 'sslmode = "disable"'
    ws.write(block('provider "postgresql"', *settings), "provider.tf")
    postgres.roles = roles
    return postgres


# The spellings


def test_the_flags_yield_to_a_block_that_says_no(ws, sql):
    ws.write(role("app") + importing(f"{ROLE}.app", "app", "create_when_missing = false")).init()
    ws.run("plan", "-create-when-missing", code=1).says(f"{ROLE}.app")
    sql("create role app")
    assert ws.write(role("app", lifecycle("take_ownership = false"))).plan("-take-ownership")["adoptions"] == []


@pytest.mark.parametrize("value", ["terraform_data.name.id != null && length(terraform_data.name.id) > 1", '"maybe"'])
def test_consent_must_be_a_boolean_known_at_plan_time(ws, value):
    ws.write(LATE_NAME + port() + importing(PORT, "5,1,9", f"create_when_missing = {value}")).run("init", code=None)
    ws.run("plan", code=1).says("create_when_missing", "main.tf")
    ws.write(LATE_NAME + port(lifecycle(f"take_ownership = {value}")))
    ws.run("plan", code=1).says("take_ownership", "main.tf")


def test_ownership_may_differ_by_instance(ws, sql):
    sql("create role a; create role b")
    lines = 'for_each = toset(["a", "b"])', "name = each.key", lifecycle('take_ownership = each.key == "a"')
    assert list(adoptions(ws.write(resource(f"{ROLE}.each", *lines)).init().plan())) == [f'{ROLE}.each["a"]']


def test_an_import_block_wins_over_take_ownership(ws, sql):
    ws.write(role("app", OWN) + importing(f"{ROLE}.app", "app")).init().apply(code=1).says(f"{ROLE}.app")
    assert sql.roles() == []


def test_an_inert_block_is_not_evaluated(ws):
    ws.write(port() + importing(PORT, "5,1,9")).init().apply()
    ws.write(block('variable "ids"', "default = []") + port() + importing(PORT, "${var.ids[0]}"))
    assert ws.is_settled() and ws.plan()["adoptions"] == []


def test_a_plain_block_does_not_apply_to_a_replacement(ws):
    ws.write(port() + importing(PORT, "5,1,9")).init().apply()
    ws.apply(f"-replace={PORT}").says("Resources: 1 added, 0 changed, 1 destroyed")


def test_a_block_that_may_create_applies_to_a_replacement(aws, cloud):
    named = resource(f"{GROUP}.app", "name = var.name") + importing(f"{GROUP}.app", "${var.name}", OR_CREATE)
    aws.write(block('variable "name"') + named).init().apply("-var=name=old")
    cloud.add_log_group("new")
    aws.apply("-var=name=new").says("1 imported, 0 added, 0 changed, 1 destroyed")
    assert list(cloud.log_groups()) == ["new"] and aws.is_settled("-var=name=new")


def test_two_blocks_for_one_target_are_refused(ws):
    blocks = importing(f"{PORT}[0]", "5,1,9") + importing(f"{PORT}[each.value]", "6,1,9", "for_each = [0]")
    ws.write(port("count = 1") + blocks).init().run("plan", code=1).says(f"{PORT}[0]")


@pytest.mark.parametrize("target", [f"{PORT}[1]", "random_integer.prot[0]", f"module.none[0].{PORT}"])
@pytest.mark.parametrize("flags", [[], ["-import-only"]], ids=["normal", "import_only"])
def test_no_block_is_dropped_in_silence(ws, target, flags):
    nowhere = block('module "none"', 'source = "./child"', "count = 0")
    ws.write(port(), "child/main.tf").write(port("count = 1") + nowhere + importing(target, "5,1,9", OR_CREATE))
    ws.run("init", code=None)
    ws.run("plan", *flags, code=1).says(target.removesuffix("[0]"))


@pytest.mark.parametrize("errors", ['["("]', '"text"', "[null]"])
def test_not_found_errors_must_be_a_list_of_expressions(ws, errors):
    ws.write(port() + importing(PORT, "5,1,9", OR_CREATE, f"not_found_errors = {errors}")).run("init", code=None)
    ws.run("plan", code=1).says("main.tf")


def test_not_found_errors_excuse_only_the_errors_that_they_match(ws):
    ws.write(port() + importing(PORT, "nonsense", OR_CREATE, 'not_found_errors = ["^no such thing$"]')).init()
    ws.apply(code=1).says(PORT, "nonsense", "not_found_errors")
    ws.write(port() + importing(PORT, "nonsense", 'not_found_errors = ["."]')).apply(code=1)
    assert ws.managed() == {}
    ws.apply("-create-when-missing").says("1 added")


@pytest.mark.parametrize("object_id", ["null", '""', "[1]"])
def test_an_id_that_names_nothing_never_leads_to_a_create(ws, object_id):
    late = resource("terraform_data.name", f"input = {object_id}")
    for expression in object_id, "terraform_data.name.output":
        ws.write(late + port() + block("import", f"to = {PORT}", f"id = {expression}", OR_CREATE)).run(
            "init", code=None
        )
        ws.apply(code=1).says("main.tf")
        assert PORT not in ws.managed()


def test_a_block_whose_target_is_moved_into_is_inert(ws):
    ws.write(port(name="old") + importing("random_integer.old", "5,1,9")).init().apply()
    moved = block("moved", "from = random_integer.old", f"to = {PORT}")
    ws.write(port() + moved + importing(PORT, "6,1,9", OR_CREATE)).apply("-import-only")
    assert {address: found["result"] for address, found in ws.managed().items()} == {PORT: 5}


def test_a_block_in_a_module_reaches_into_the_modules_that_it_calls(ws):
    ws.write(port(), "outer/inner/main.tf")
    inner = block('module "inner"', 'source = "./inner"', "count = 1")
    ws.write(block('variable "n"') + inner + importing(f"module.inner[0].{PORT}", "${var.n},1,9"), "outer/main.tf")
    ws.write(block('module "outer"', 'source = "./outer"', "count = 2", "n = count.index + 3")).init()
    ws.apply("-import-only", "-target=module.outer[1]").says("1 imported")
    ws.apply().says("1 imported, 0 added")
    assert [found["result"] for found in ws.managed().values()] == [3, 4]


# When the decision is made


def test_nothing_is_changed_for_an_object_that_vanished_after_the_plan(ws, sql):
    sql("create role app")
    reader = resource("terraform_data.reader", f"input = {ROLE}.app.id")
    ws.write(role("app", "connection_limit = 7", OWN) + reader).init().plan()
    sql("drop role app")
    ws.run("apply", "saved.plan", code=1).says(f"{ROLE}.app", "new plan")
    assert ws.managed() == {} and sql.roles() == []


def test_a_claim_that_may_create_holds_after_the_object_was_deleted(ws, sql):
    ws.write(role("app", OWN)).init().apply()
    sql("drop role app")
    ws.run("plan", "-out=saved.plan").says("or adopt, if it exists by then")
    sql("create role app")
    ws.run("apply", "saved.plan").says("1 imported, 0 added")


def test_the_update_of_an_object_adopted_during_apply_is_printed(ws, sql):
    ws.write(role("app", "connection_limit = 7", OWN)).init().plan()
    sql("create role app connection limit 3")
    ws.run("apply", "saved.plan").says("connection_limit = 3 -> 7", "1 imported, 0 added, 1 changed")


def test_a_dependant_that_was_promised_another_value_waits_for_the_next_round(ws):
    drawn = resource("random_string.word", "length = 3", lifecycle("ignore_changes = [length]"))
    reader = resource("terraform_data.reader", "input = random_string.word.length")
    ws.write(resource("terraform_data.name", 'input = "seven77"') + drawn + reader, "main.tf")
    ws.write(importing("random_string.word", LATE_ID), "imports.tf").init().apply()
    assert ws.managed()["terraform_data.reader"]["output"]["value"] == 7 and ws.is_settled()


# Guards


def test_consent_to_replace_counts_at_plan_time_only(ws):
    late = resource("terraform_data.name", 'input = "5,2,9"') + port() + importing(PORT, LATE_ID)
    ws.write(late).init().apply(f"-replace={PORT}", code=1).says(PORT, "min")
    assert PORT not in ws.managed()


def test_a_plain_block_and_the_command_warn_of_a_second_owner(ws, sql):
    ws.write(role("app")).init().apply()
    ws.write(role("app") + role("app", label="twin") + role("app", label="third") + importing(f"{ROLE}.twin", "app"))
    ws.run("plan").says("warning", f"{ROLE}.app", f"{ROLE}.twin")
    ws.run("import", f"{ROLE}.third", "app").says("warning", f"{ROLE}.app", f"{ROLE}.third")


@pytest.mark.parametrize("exists", [True, False], ids=["found", "missing"])
@pytest.mark.parametrize("name", ['"app"', "terraform_data.name.output"], ids=["at_plan", "late"])
def test_instances_of_one_block_do_not_share_an_object(ws, sql, name, exists):
    if exists:
        sql("create role app")
    ws.write(LATE_NAME + resource(f"{ROLE}.app", "count = 2", f"name = {name}", OWN)).init()
    ws.apply(code=1).says(f"{ROLE}.app[0]", f"{ROLE}.app[1]")
    assert len([address for address in ws.managed() if address.startswith(ROLE)]) <= 1


def test_one_object_through_two_equal_provider_configurations_has_one_owner(ws, sql):
    ws.write(role("app")).init().apply()
    again = (ws.folder / "provider.tf").read_text().replace("{", '{\n  alias = "again"')
    ws.write(role("app") + again + role("app", "provider = postgresql.again", OWN, label="twin"))
    ws.apply(code=1).says(f"{ROLE}.app", f"{ROLE}.twin")


def test_an_object_that_an_ordinary_create_is_about_to_make_is_not_claimed(ws, sql):
    ws.write(role("app") + role("app", OWN, label="twin")).init().apply(code=1)
    assert len(ws.managed()) <= 1


def test_an_object_that_an_ordinary_create_would_overwrite_is_not_claimed(aws, cloud):
    cloud.client("events").put_rule(Name="nightly", ScheduleExpression="rate(1 day)")
    lines = 'name = "nightly"', 'schedule_expression = "rate(1 day)"'
    rule, twin = "aws_cloudwatch_event_rule.nightly", "aws_cloudwatch_event_rule.twin"
    aws.write(resource(rule, *lines) + resource(twin, *lines, OWN)).init().apply(code=1).says(rule, twin)
    assert cloud.writes == []


def test_a_late_claim_does_not_adopt_what_the_same_apply_deletes(ws, sql):
    ws.write(role("app")).init().apply()
    ws.write(LATE_NAME + role("app", label="renamed") + importing(f"{ROLE}.renamed", LATE_ID))
    ws.apply(code=1).says(f"{ROLE}.app", "moved")
    assert sql.roles() == ["app"] and f"{ROLE}.renamed" not in ws.managed()


@pytest.mark.parametrize("flags", [["-import-only"], [f"-target={ROLE}.renamed"]], ids=["import_only", "targeted"])
def test_a_narrow_run_does_not_adopt_what_the_next_apply_would_delete(ws, sql, flags):
    ws.write(role("app")).init().apply()
    ws.write(role("app", label="renamed") + importing(f"{ROLE}.renamed", "app")).apply(*flags, code=1).says("moved")
    assert list(ws.managed()) == [f"{ROLE}.app"]


def test_an_instance_that_is_no_longer_configured_still_owns_its_object(ws, sql):
    def keyed(key, *lines):
        return role("app", f'for_each = toset(["{key}"])', *lines)

    ws.write(keyed("old")).init().apply()
    ws.write(keyed("new", OWN)).apply(code=1).says('app["old"]', "moved")
    ws.run("import", f'{ROLE}.app["new"]', "app", code=1).says('app["old"]', "moved")
    assert sql.roles() == ["app"]


def test_an_address_never_adopts_the_object_that_it_replaces(ws, sql):
    ws.write(role("app", OWN)).init().apply()
    ws.apply(f"-replace={ROLE}.app").says("Resources: 1 added, 0 changed, 1 destroyed")
    ws.write(role("app", lifecycle("take_ownership = true", "create_before_destroy = true")))
    ws.apply(f"-replace={ROLE}.app", code=1)
    assert sql.roles() == ["app"] and list(ws.managed()) == [f"{ROLE}.app"]


@pytest.mark.parametrize(
    "named", ["${var.secret}", "${var.secret}${substr(terraform_data.name.id, 0, 0)}"], ids=["at_plan", "late"]
)
def test_a_sensitive_id_is_not_shown_as_the_id_of_the_object_either(ws, named):
    ws.write(SECRET + LATE_NAME + resource("random_string.word", "length = 7") + importing("random_string.word", named))
    ws.init().env = {"TF_VAR_secret": "Hunter2"}
    commands = [["plan", "-json"], ["plan", "-import-only"], ["plan", "-out=saved.plan"], ["apply", "saved.plan"]]
    commands += [["plan"], ["show"], ["plan", "-replace=random_string.word"], ["apply", "-auto-approve"], ["show"]]
    for command in [*commands, ["destroy", "-auto-approve"]]:
        result = ws.run(*command)
        assert "Hunter2" not in result.stdout + result.stderr, command


def test_pruning_does_not_uncover_a_sensitive_id(ws):
    ws.write(SECRET + resource("random_string.word", "length = 7") + importing("random_string.word", "${var.secret}"))
    ws.init().env = {"TF_VAR_secret": "Hunter2"}
    ws.apply()
    ws.run("import", "-prune")
    assert "Hunter2" not in ws.apply().stdout + ws.run("show").stdout


def test_a_sensitive_id_is_kept_out_of_errors(ws, sql):
    ws.env = {"TF_VAR_secret": "hunter2"}
    for address, declared in (PORT, port()), (f"{ROLE}.app", role("app")):
        result = ws.write(SECRET + declared + importing(address, "${var.secret}")).init().run("plan", code=1)
        assert "hunter2" not in result.says(address).stdout + result.stderr


def test_a_name_taken_from_a_sensitive_argument_is_shown_nowhere(ws, sql):
    sql("create role hunter2")
    ws.write(SECRET + resource(f"{ROLE}.app", "name = var.secret", OWN)).init().env = {"TF_VAR_secret": "hunter2"}
    for command in ["plan", "-json"], ["plan", "-import-only"], ["apply", "-auto-approve"]:
        result = ws.run(*command).says("1 to import")
        assert "hunter2" not in result.stdout + result.stderr, command


# Import-only runs


def test_an_import_only_run_records_pending_moves_and_keeps_the_outputs(ws):
    shown = block('output "kept"', "value = 1")
    ws.write(resource("terraform_data.old") + shown).init().apply()
    moved = block("moved", "from = terraform_data.old", "to = terraform_data.new")
    ws.write(resource("terraform_data.new") + moved + port() + importing(PORT, "5,1,9") + shown).init()
    ws.apply("-import-only")
    assert set(ws.managed()) == {"terraform_data.new", PORT} and ws.outputs() == {"kept": 1} and ws.is_settled()


def test_an_import_only_run_takes_ids_from_the_state_and_asks_for_no_other_variable(ws):
    ws.write(resource("terraform_data.name", 'input = "5,1,9"')).init().apply()
    others = block('variable "unset"') + resource("terraform_data.other", "input = var.unset")
    pending = resource("terraform_data.name", 'input = "6,1,9"')
    ws.write(pending + others + port() + importing(PORT, LATE_ID)).init().apply("-import-only").says("1 imported")
    assert ws.managed()[PORT]["result"] == 5 and ws.managed()["terraform_data.name"]["input"]["value"] == "5,1,9"


def test_an_object_whose_differences_cannot_be_worked_out_is_imported_all_the_same(ws):
    broken = resource(PORT, "min = [][0]", "max = 9")
    ws.write(broken + importing(PORT, "5,1,9")).init().apply("-import-only").says("1 imported", "cannot be worked out")


def test_an_import_only_run_warns_of_a_replacement_to_come(ws):
    ws.write(port() + importing(PORT, "5,2,9", OR_CREATE)).init()
    ws.apply("-import-only").says("1 imported", "warning", "would be replaced", "`min` cannot be changed in place")


def test_what_take_ownership_found_and_would_replace_is_listed_and_left(aws, cloud):
    cloud.client("ecr").create_repository(repositoryName="app")
    encrypted = 'encryption_configuration { encryption_type = "KMS" }'
    aws.write(resource("aws_ecr_repository.app", 'name = "app"', encrypted, OWN)).init()
    aws.apply("-import-only").says("aws_ecr_repository.app", "would be replaced", "encryption_configuration")
    assert aws.managed() == {}


def test_a_plain_block_whose_object_is_missing_fails_an_import_only_run(ws, sql):
    ws.write(role("app") + importing(f"{ROLE}.app", "app")).init().apply("-import-only", code=1).says(f"{ROLE}.app")


def test_a_saved_plan_with_one_forget_is_not_import_only(ws):
    ws.write(resource("terraform_data.old")).init().apply()
    forget = block("removed", "from = terraform_data.old", "lifecycle { destroy = false }")
    ws.write(forget + port() + importing(PORT, "5,1,9")).init().plan()
    ws.run("apply", "-import-only", "saved.plan", code=1).says("terraform_data.old")
    assert list(ws.managed()) == ["terraform_data.old"]


def test_a_saved_plan_keeps_the_blocks_of_an_outside_file(ws):
    ws.write(port()).write(importing(PORT, "5,1,9"), "../ticket.tf").init().plan(
        "-import-only", "-imports=../ticket.tf"
    )
    (ws.folder / "../ticket.tf").unlink()
    ws.run("apply", "saved.plan").says("1 imported")


def test_an_outside_file_holds_import_blocks_and_nothing_else(ws):
    ws.write(port()).write(resource("terraform_data.extra"), "../ticket.tf").init()
    ws.run("plan", "-imports=../ticket.tf", code=1).says("ticket.tf")
    ws.run("plan", "-imports=../absent.tf", code=1).says("absent.tf")


def test_destroy_and_import_only_exclude_each_other(ws):
    ws.write(port()).init().apply()
    ws.apply("-destroy", "-import-only", code=1).says("-destroy", "-import-only")
    ws.run("destroy", "-auto-approve", "-import-only", code=1)
    assert list(ws.managed()) == [PORT]


# The import command


def test_the_command_prints_its_success_last_and_imports_only_once(ws):
    result = ws.write(port()).init().run("import", PORT, "5,1,9")
    assert "success" in result.stdout.strip().splitlines()[-1].lower()
    ws.run("import", PORT, "6,1,9", code=1).says(PORT)
    assert ws.managed()[PORT]["result"] == 5


def test_the_command_leaves_import_blocks_pending(ws):
    ws.write(port() + port(name="other") + importing("random_integer.other", "6,1,9") + importing(PORT, "7,1,9"))
    ws.init().run("import", PORT, "5,1,9")
    assert {address: found["result"] for address, found in ws.managed().items()} == {PORT: 5}


def test_pruning_keeps_blocks_that_may_apply_again_and_every_other_byte(ws):
    late = resource("terraform_data.name", 'input = "6,1,9"') + importing("random_integer.late", LATE_ID)
    empty = importing("random_integer.none[each.key]", "x", "for_each = {}") + port("for_each = {}", name="none")
    kept = ("\ufeff" + late + empty + port(name="late") + port()).replace("\n", "\r\n").encode()
    (ws.folder / "main.tf").write_bytes(kept + importing(PORT, "5,1,9").replace("\n", "\r\n").encode())
    ws.init().apply()
    ws.run("import", "-prune")
    assert (ws.folder / "main.tf").read_bytes() == kept


# Rounds


def test_the_dependants_of_a_deferred_block_are_listed_and_left(ws):
    nodes = resource("terraform_data.node", "count = length(terraform_data.name.output)")
    reader = resource("terraform_data.reader", "depends_on = [terraform_data.node]")
    ws.write(LATE_NAME + nodes + reader + block('output "nodes"', "value = length(terraform_data.node)")).init()
    ws.run("plan", "-detailed-exitcode", code=2).says(
        "terraform_data.node is deferred", "terraform_data.reader is deferred"
    )
    result = ws.apply("-json")
    summaries = [event["changes"] for event in map(json.loads, result.stdout.splitlines()) if "changes" in event]
    assert summaries[-1].items() >= {"add": 5, "operation": "apply"}.items() and ws.outputs() == {"nodes": 3}


def test_an_import_block_with_an_unknown_for_each_keeps_its_target_from_being_created(ws):
    ids = resource("terraform_data.ids", 'input = { a = "5,1,9" }')
    blocks = importing(f"{PORT}[each.key]", "${each.value}", "for_each = terraform_data.ids.output")
    ws.write(ids + port('for_each = toset(["a"])') + blocks).init().apply().says("1 imported, 1 added")


def test_each_round_asks_again(ws):
    ws.write(LATE_NAME + resource("terraform_data.node", "count = length(terraform_data.name.output)")).init()
    ws.env = {"TF_INPUT": "1"}
    ws.run("apply", stdin="yes\nno\n", code=1)
    assert list(ws.managed()) == ["terraform_data.name"]


def test_a_deferred_block_is_destroyed_with_the_rest(ws):
    nodes = resource("terraform_data.node", "count = length(terraform_data.name.output)")
    ws.write(LATE_NAME + nodes).init().apply()
    ws.write(LATE_NAME.replace("app", "other") + nodes).run("destroy", "-auto-approve").says("4 destroyed")


def test_what_a_deferred_object_depends_on_is_not_destroyed_before_it(ws):
    def nodes(*lines):
        return resource("terraform_data.node", "count = length(terraform_data.name.output)", *lines)

    ws.write(LATE_NAME + resource("terraform_data.base") + nodes("input = terraform_data.base.id")).init().apply()
    printed = ws.write(LATE_NAME.replace("app", "") + nodes()).apply().stdout
    assert printed.rindex("node[2]: Destruction complete") < printed.index("base: Destroying")
