"""Changing a state by hand, beside Terraform, and what an unfinished run leaves for the next one."""

import json

import pytest
from test_backends import APP, crash, release

from samples import block, resource

SITE = (
    resource("terraform_data.one")
    + resource("terraform_data.many", "count = 2", "input = terraform_data.one.id")
    + block('module "store"', 'source = "./store"', 'for_each = toset(["eu", "us"])')
)


@pytest.fixture
def site(ws):
    ws.write(SITE).write(resource("terraform_data.disk"), "store/main.tf").init().apply()
    return ws


def ids(ws):
    return {address: attributes["id"] for address, attributes in ws.managed().items()}


def test_state_mv_does_what_terraform_does(site):
    peer = site.copy("terraform")
    for source, destination in [
        ("terraform_data.many", "terraform_data.one"),
        ("terraform_data.many", "terraform_data.other[0]"),
        ("terraform_data.one", "random_pet.one"),
        ("terraform_data.one", "module.store"),
        ("module.store", "module.other"),
        ('module.store["eu"]', 'module.store["us"]'),
        ('module.store["eu"]', "module.outer.module.inner"),
        ("terraform_data.many", "module.outer.terraform_data.many"),
        ("terraform_data.one", 'terraform_data.one["a b"]'),
        ("module.outer.terraform_data.many[1]", "terraform_data.one"),
        ("module.outer", "module.outer[0]"),
    ]:
        code = peer.run("state", "mv", source, destination, code=None).code
        site.run("state", "mv", source, destination, code=code)
        assert ids(site) == ids(peer), (source, destination)
    assert site.run("state", "list").stdout == peer.run("state", "list").stdout


def test_dependants_follow_a_renamed_resource_and_each_edit_has_a_backup(site):
    site.run("state", "mv", "terraform_data.one", "terraform_data.two")
    site.run("state", "rm", "module.store")
    many = json.loads(site.run("state", "pull").stdout)["resources"][0]
    assert [instance["dependencies"] for instance in many["instances"]] == [["terraform_data.two"]] * 2
    assert len(list(site.folder.glob("terraform.tfstate.*.backup"))) == 2


def test_state_mv_splits_a_state_in_two(site):
    before = ids(site)
    site.run("state", "mv", "-state-out=part.tfstate", "terraform_data.one", "terraform_data.moved")
    site.run("state", "mv", "-state-out=./terraform.tfstate", "terraform_data.many", "terraform_data.more")
    found = site.run("state", "list", "-state=part.tfstate", f"-id={before['terraform_data.one']}")
    assert found.stdout == "terraform_data.moved\n"
    assert set(ids(site).values()) == set(before.values()) - {before["terraform_data.one"]}


def test_state_and_state_out_name_other_files(ws):
    ws.write(APP).init().apply(release(1), "-state=first.tfstate")
    before = (ws.folder / "first.tfstate").read_text()
    ws.apply(release(2), "-state=first.tfstate", "-state-out=second.tfstate", "-backup=-")
    assert ws.run("output", "-state=second.tfstate", "-raw", "release").stdout == "2"
    assert (ws.folder / "first.tfstate").read_text() == before
    assert sorted(path.name for path in ws.folder.glob("*tfstate*")) == ["first.tfstate", "second.tfstate"]


def test_an_emptied_state_file_is_pointed_out(ws):
    ws.write(APP).init().apply(release(1))
    ws.apply(release(2))
    ws.write("", "terraform.tfstate").run("plan", release(2)).says("is empty", "terraform.tfstate.backup")


def test_a_journal_that_terraform_has_overtaken_is_described_and_not_applied(ws):
    crash(ws.write(APP).init(), 1)
    [stray] = json.loads(ws.run("state", "pull").stdout)["resources"][0]["instances"]
    (ws.folder / "terraform.tfstate").write_text("")
    ws.using("terraform").apply(release(2))
    theirs = ws.managed()
    for _ in range(2):
        ws.run("plan", "-detailed-exitcode", release(2)).says("journal", stray["attributes"]["id"], "terrane import")
    assert ws.managed() == theirs
