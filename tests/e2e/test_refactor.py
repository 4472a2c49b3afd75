"""`terrane refactor` has objects follow their code to new addresses and other states."""

import json

import pytest

from samples import GROUP, block, group, resource
from workspace import AWS, Workspace

NETWORK = resource("aws_vpc.main", 'cidr_block = "10.7.0.0/16"') + resource(
    "aws_subnet.private", "count = 3", "vpc_id = aws_vpc.main.id", 'cidr_block = "10.7.${count.index}.0/24"'
)


def moves(ws, *arguments):
    return {move["from"]: move["to"] for move in json.loads(ws.run("refactor", "-json", *arguments).stdout)["moves"]}


def changes_nothing(ws):
    """By Terraform's judgement."""
    return all(change["actions"] == ["no-op"] for change in ws.using("terraform").init().changes().values())


def test_a_renamed_resource_is_hinted_at_and_moved_only_with_write(aws, cloud):
    aws.write(group("logs")).init().apply()
    aws.write(resource(f"{GROUP}.audit", 'name = "logs"'))
    cloud.calls.clear()
    aws.run("plan").says("terrane refactor")
    aws.run("refactor", "-detailed-exitcode", code=2).says(f"{GROUP}.logs", f"{GROUP}.audit")
    assert not (aws.folder / "moved.tf").exists()
    aws.run("refactor", "-write").says("0 to destroy")
    aws.run("refactor", "-detailed-exitcode")
    assert cloud.writes == [] and changes_nothing(aws)
    aws.using("terraform").run("fmt", "-check", "moved.tf")


@pytest.mark.slow
def test_resources_put_into_a_module_are_paired_down_their_dependencies(aws):
    aws.write(NETWORK).init().apply()
    aws.write(NETWORK, "network/main.tf").write(block('module "network"', 'source = "./network"')).init()
    aws.run("refactor", "-write")
    assert (aws.folder / "moved.tf").read_text().count("moved {") == 2 and changes_nothing(aws)


@pytest.mark.slow
def test_a_renamed_module_takes_one_block(aws):
    aws.write(NETWORK, "network/main.tf").write(block('module "old"', 'source = "./network"')).init().apply()
    aws.write(block('module "new"', 'source = "./network"')).init().run("refactor", "-write")
    assert (aws.folder / "moved.tf").read_text().count("moved {") == 1 and changes_nothing(aws)


@pytest.mark.slow
def test_count_becomes_for_each_in_another_order(aws):
    aws.write(resource(f"{GROUP}.each", "count = 3", 'name = ["c", "a", "b"][count.index]')).init().apply()
    aws.write(resource(f"{GROUP}.each", 'for_each = toset(["a", "b", "d"])', "name = each.key"))
    assert moves(aws) == {f"{GROUP}.each[1]": f'{GROUP}.each["a"]', f"{GROUP}.each[2]": f'{GROUP}.each["b"]'}


@pytest.mark.slow
def test_a_rename_with_an_edit_is_moved_and_updated(aws):
    aws.write(group("logs") + group("other")).init().apply()
    aws.write(resource(f"{GROUP}.audit", 'name = "logs"', "retention_in_days = 7") + group("other"))
    aws.run("refactor", "-write").says("0 to add, 1 to change, 0 to destroy")


@pytest.mark.slow
def test_a_different_object_of_the_same_type_is_not_paired(aws):
    aws.write(group("old")).init().apply()
    assert moves(aws.write(group("new"))) == {}


@pytest.mark.slow
def test_twins_are_listed_and_left(aws):
    twin = 'cidr_block = "10.7.0.0/16"'
    aws.write(resource("aws_vpc.a", twin) + resource("aws_vpc.b", twin)).init().apply()
    aws.write(resource("aws_vpc.c", twin) + resource("aws_vpc.d", twin))
    report = json.loads(aws.run("refactor", "-json").stdout)
    assert report["moves"] == [] and {"aws_vpc.a", "aws_vpc.b"} <= {left["address"] for left in report["left"]}


def test_a_generated_password_survives_and_is_not_shown(ws):
    ws.write(resource("random_password.db", "length = 24")).init().apply()
    password = ws.managed()["random_password.db"]["result"]
    result = ws.write(resource("random_password.database", "length = 24")).run("refactor", "-write")
    ws.apply()
    assert ws.managed()["random_password.database"]["result"] == password and password not in result.stdout


@pytest.mark.slow
def test_blocks_already_in_the_file_stay_as_they_are(aws):
    aws.write(group("logs")).init().apply()
    earlier = b"# Why we moved\r\nmoved {\r\n  from = terraform_data.a\r\n  to   = terraform_data.b\r\n}\r\n"
    (aws.folder / "moved.tf").write_bytes(earlier)
    aws.write(resource(f"{GROUP}.audit", 'name = "logs"')).run("refactor", "-write")
    assert (aws.folder / "moved.tf").read_bytes().startswith(earlier) and changes_nothing(aws)


@pytest.fixture
def split(tmp_path, engine, cloud):
    """A root in S3 whose network has been cut out, and a local one into which it has been pasted."""
    cloud.client("s3").create_bucket(Bucket="states")
    lines = 'bucket = "states"', 'key = "all"', 'region = "us-east-1"', "use_path_style = true", "use_lockfile = true"
    old = Workspace(tmp_path / "monolith", engine).write(
        AWS + block("terraform", block('backend "s3"', *lines)), "provider.tf"
    )
    old.write(NETWORK + group("logs")).init().apply()
    new = Workspace(tmp_path / "network", engine).write(AWS, "provider.tf").write(NETWORK).init()
    return old.write(group("logs")), new


@pytest.mark.slow
def test_a_state_is_split_without_touching_the_cloud(split, cloud):
    old, new = split
    assert len(moves(new, "-from=../monolith")) == 4 and new.managed() == {}
    cloud.calls.clear()
    new.run("refactor", "-from=../monolith", "-write")
    assert [call for call in cloud.writes if "/states/" not in call] == []
    assert old.run("state", "list").stdout.split() == [f"{GROUP}.logs"] and len(new.managed()) == 4
    assert changes_nothing(old) and changes_nothing(new)


@pytest.mark.slow
def test_what_the_other_root_still_configures_is_not_taken(split):
    old, new = split
    old.write(NETWORK + group("logs"))
    assert moves(new, "-from=../monolith", "-write") == {} and new.managed() == {}


@pytest.mark.slow
def test_nothing_moves_without_both_locks(split, cloud):
    old, new = split
    cloud.client("s3").put_object(Bucket="states", Key="all.tflock", Body=b'{"ID": "theirs", "Who": "pipeline"}')
    new.run("refactor", "-from=../monolith", "-write", code=1).says("lock")
    assert new.managed() == {}


@pytest.mark.slow
def test_a_move_cut_short_loses_nothing_and_is_finished_by_the_same_command(split, cloud):
    old, new = split
    cloud.denied.add("PUT /states/all")
    new.run("refactor", "-from=../monolith", "-write", code=1)
    cloud.denied.clear()
    assert len(old.run("state", "list").stdout.split()) == 5
    if new.managed():
        old.apply(code=1).says("terrane refactor")
    new.run("refactor", "-from=../monolith", "-write")
    assert changes_nothing(old) and changes_nothing(new) and len(new.managed()) == 4


@pytest.mark.slow
def test_another_name_for_the_type_is_forgotten_and_imported_where_the_provider_cannot_move_it(aws):
    lines = 'name = "web"', 'target_type = "lambda"'
    aws.write(resource("aws_alb_target_group.web", *lines)).init().apply()
    assert moves(aws.write(resource("aws_lb_target_group.web", *lines)), "-write") == {
        "aws_alb_target_group.web": "aws_lb_target_group.web"
    }
    assert "destroy = false" in (aws.folder / "moved.tf").read_text()
    aws.using("terraform").init().apply().says("1 imported, 0 added", "0 destroyed")


@pytest.mark.slow
@pytest.mark.lab("providers")
def test_a_secret_follows_its_code_to_the_versioned_type(ws, kubernetes):
    lines = block("metadata", 'name = "db"'), 'data = { password = "Hunter2" }'
    ws.write(kubernetes, "provider.tf").write(resource("kubernetes_secret.db", *lines)).init().apply()
    uid = ws.managed()["kubernetes_secret.db"]["metadata"][0]["uid"]
    result = ws.write(resource("kubernetes_secret_v1.db", *lines)).run("refactor", "-write").says("0 to add")
    ws.apply()
    assert ws.managed()["kubernetes_secret_v1.db"]["metadata"][0]["uid"] == uid and "Hunter2" not in result.stdout


@pytest.mark.slow
def test_a_block_without_a_name_is_no_heir_to_a_named_object(aws):
    aws.write(group("logs")).init().apply()
    aws.write(resource(f"{GROUP}.other")).run("refactor", "-detailed-exitcode").says("name is no longer configured")


def test_a_move_between_local_states_keeps_the_object_whole_and_backs_both_up(tmp_path, engine):
    password = resource("random_password.db", "length = 24", "lifecycle { prevent_destroy = true }")
    user = resource("terraform_data.user", "input = 1", "depends_on = [random_password.db]")
    optional = block('variable "count_"') + resource("random_pet.maybe", "count = var.count_")
    old = (
        Workspace(tmp_path / "old", engine).write(password + user + optional).write("count_ = 1", "prod.tfvars").init()
    )
    old.apply("-var-file=prod.tfvars")
    old.run("taint", "random_password.db")
    old.write(resource("terraform_data.user", "input = 1") + optional)
    new = Workspace(tmp_path / "new", engine).write(resource("terraform_data.own")).init()
    new.apply()
    new.write(
        resource("terraform_data.own") + resource("random_password.it", "length = 24") + resource("random_pet.it")
    ).init()

    def entry(ws):
        resources = json.loads((ws.folder / "terraform.tfstate").read_text())["resources"]
        return [it["instances"] for it in resources if it["type"] == "random_password"]

    before = entry(old)
    new.run("refactor", "-from=../old", "-write").says(
        "terraform_data.user depended on random_password.db", "may still configure"
    )
    assert entry(new) == before and entry(old) == [] and "random_pet.maybe[0]" in old.managed()
    assert all(list(ws.folder.glob("terraform.tfstate.*.backup")) for ws in (old, new))
    assert not list(old.folder.glob("*.handover"))
    new.run("refactor", "-from=.", code=1).says("the same state")


@pytest.mark.slow
def test_a_gateway_goes_by_its_network(aws):
    aws.write(NETWORK + resource("aws_internet_gateway.old", "vpc_id = aws_vpc.main.id")).init().apply()
    aws.write(NETWORK + resource("aws_internet_gateway.new", "vpc_id = aws_vpc.main.id", 'tags = { Team = "shop" }'))
    assert moves(aws) == {"aws_internet_gateway.old": "aws_internet_gateway.new"}


@pytest.mark.slow
def test_a_root_in_another_region_takes_nothing(split):
    _, new = split
    assert moves(new.write(AWS.replace("us-east-1", "eu-west-1"), "provider.tf"), "-from=../monolith") == {}


def test_a_count_that_is_zero_for_want_of_a_file_of_variables_gives_nothing_away(tmp_path, engine):
    code = block('variable "on"', "default = 0") + resource("terraform_data.db", "count = var.on")
    old = Workspace(tmp_path / "old", engine).write(code).write("on = 1", "env/prod.tfvars").init()
    old.apply("-var-file=env/prod.tfvars")
    new = Workspace(tmp_path / "new", engine).write(resource("terraform_data.cache")).init()
    assert moves(new, "-from=../old") == {} == moves(new, "-from=../old", "-from-var-file=../old/env/prod.tfvars")
    old.write("on = 0", "env/prod.tfvars")
    new.run("refactor", "-from=../old", "-from-var-file=../old/env/prod.tfvars").says("db[0] -> ", "still has blocks")
