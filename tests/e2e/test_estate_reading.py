"""Finding and reading the states of an estate, in every backend that can be listed. No provider is needed."""

import json

import pytest
from test_azurerm_backend import Azure, blobs
from test_backend_settings import serve
from test_backends import S3, Http, Local, Postgres, arguments, backend, backends, configure, join, release
from test_gcs_backend import Gcs

from samples import block
from workspace import Workspace

__all__ = ["backend", "blobs", "serve"]

FILE = "terrane.estate.hcl"
LISTABLE = [S3, Postgres, Gcs]


@pytest.fixture
def top(ws, tmp_path):
    return Workspace(tmp_path, ws.program, {"XDG_CACHE_HOME": str(tmp_path / "cache")})


def sizes(top):
    return {state["name"]: state["objects"] for state in json.loads(top.run("estate", "list", "-json").stdout)}


def state(**attributes):
    instance = {"attributes": attributes, "sensitive_attributes": [[{"type": "get_attr", "value": "secret"}]]}
    provider = 'provider["registry.terraform.io/hashicorp/aws"]'
    entry = {"mode": "managed", "type": "aws_thing", "name": "it", "provider": provider, "instances": [instance]}
    return json.dumps({"version": 4, "terraform_version": "1.15.0", "serial": 1, "lineage": "a", "resources": [entry]})


def reads_a_root_and_a_prefix(top, ws, backend):
    join(ws, backend).apply(release(1))
    expected = {"work": 1}
    if backend.kind != "http":
        ws.run("workspace", "new", "staging")
        ws.apply(release(2))
        expected["work@staging"] = 1
    configure(Workspace(top.folder / "clone", ws.program), backend.kind, backend.settings)
    assert sizes(top.write('roots = ["work"]', FILE)) == expected
    if backend.kind in ("local", "http"):
        return
    store = {name: value for name, value in backend.settings.items() if name != "key"}
    states = block(f'states "{backend.kind}"', arguments(store))
    assert list(sizes(top.write(states, FILE)).values()) == [1, 1]
    assert sizes(top.write('roots = ["clone"]\n' + states, FILE)) == {"clone": 1, "clone@staging": 1}


@backends(Local, Http, *LISTABLE)
def test_a_root_needs_no_init_and_a_state_reached_twice_counts_once(top, ws, backend):
    reads_a_root_and_a_prefix(top, ws, backend)


@pytest.mark.lab("azurite")
@backends(Azure)
def test_the_same_on_azure(top, ws, backend):
    reads_a_root_and_a_prefix(top, ws, backend)


@backends(Postgres)
def test_reading_makes_no_table(top, ws, backend):
    configure(ws, backend.kind, backend.settings)
    assert sizes(top.write('roots = ["work"]', FILE)) == {"work": 0}
    assert backend.sql("select count(*) from pg_namespace where nspname = 'terraform_remote_state'") == "0"


@backends(S3)
def test_a_partial_backend_needs_init_or_a_prefix(top, ws, backend):
    configure(ws, "s3", {name: value for name, value in backend.settings.items() if name != "key"})
    top.write('roots = ["work"]', FILE).run("estate", "list", code=1).says("work", "`states`")
    ws.init("-backend-config=key=app").apply(release(1))
    assert sizes(top) == {"work": 1}


@backends(S3)
def test_only_what_changed_is_read_again_and_no_other_value_is_kept(top, backend, cloud):
    def put(key, body):
        backend.s3.put_object(Bucket="states", Key=key, Body=body.encode())

    def fetched():
        cloud.calls.clear()
        sizes(top)
        return sorted(filter(None, (call.removeprefix("GET /states").lstrip("/") for call in cloud.calls)))

    put("plain", state(id="logs", policy="open-sesame"))
    put("secret.tfstate", state(id="x-Hunter2", arn="arn:aws:x:::Hunter2", secret="Hunter2"))
    put("secret.tfstate.backup", state(id="logs"))
    put("notes.json", '{"version": 2}')
    top.write(block('states "s3"', 'bucket = "states"', "use_path_style = true"), FILE)
    assert fetched() == ["notes.json", "plain", "secret.tfstate"] and fetched() == []
    kept = b"".join(path.read_bytes() for path in (top.folder / "cache").rglob("*") if path.is_file())
    assert b"logs" in kept and b"Hunter2" not in kept and b"open-sesame" not in kept

    put("plain", state(id="x-Hunter2", arn="arn:aws:x:::Hunter2", secret="Hunter2"))
    assert fetched() == ["plain"]
    assert "Hunter2" not in top.run("estate", "check", code=2).says("(sensitive value)").stdout
    for damaged in state(id="logs")[:60], '{"encrypted_data": "AA==", "encryption_version": "v0"}':
        put("plain", damaged)
        top.run("estate", "owner", "logs", code=1).says("s3://states/plain", "cannot be read")


def test_a_name_is_one_object_unless_the_objects_say_that_they_lie_apart(top):
    top.write(block('states "local"', 'paths = ["**/*.tfstate"]'), FILE)
    top.write("not a state", ".terraform/terraform.tfstate")
    for apart in {"region": "north"}, {"arn": "arn:aws:x::1:logs"}, {"uid": "1"}:
        top.write(state(id="logs", **apart), "a.tfstate")
        top.write(state(id="logs", **{name: value + "2" for name, value in apart.items()}), "old/b.tfstate")
        top.run("estate", "check")
    top.write(state(id="logs"), "old/b.tfstate").run("estate", "check", code=2).says("a.tfstate", "old/b.tfstate")


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ('roots = "stacks/*"', "a list of strings"),
        ('root = ["a"]', "did you mean `roots`"),
        ('states "http" {}', "cannot be listed"),
        ('states "s3" { key = "a" }', "write `prefix`"),
        ('states "local" { paths = ["old/*"] }', "matches no file"),
        ('ignore { type = "a" }', "`reason` is missing"),
    ],
)
def test_a_mistake_in_the_file_is_named(top, text, phrase):
    top.write(text, FILE).run("estate", "list", code=1).says(phrase, f"{FILE}:1")


def test_an_object_that_does_not_say_where_it_lies_goes_by_its_neighbours(top):
    def in_account(account):
        both = json.loads(state(id="iam-account-password-policy"))
        neighbour = json.loads(state(id=account, arn=f"arn:aws:iam::{account}:role/worker"))["resources"][0]
        return json.dumps({**both, "resources": [*both["resources"], {**neighbour, "name": "neighbour"}]})

    top.write(block('states "local"', 'paths = ["*.tfstate"]'), FILE).write(in_account("111111111111"), "prod.tfstate")
    top.write(in_account("222222222222"), "dev.tfstate").run("estate", "check")
    top.write(state(id="iam-account-password-policy"), "dev.tfstate")
    assert [it["certain"] for it in json.loads(top.run("estate", "check", "-json", code=2).stdout)] == [False]
    top.write('exclude = ["dev.*"]\n' + block('states "local"', 'paths = ["*.tfstate"]'), FILE).run("estate", "check")


@backends(S3)
def test_a_prefix_takes_in_the_workspaces_of_its_states(top, backend, cloud):
    for key in "live/a", "env:/staging/live/a", "env:/staging/other/a":
        cloud.client("s3").put_object(Bucket="states", Key=key, Body=state(id=key))
    lines = 'bucket = "states"', 'prefix = "live/"', 'region = "us-east-1"', "use_path_style = true"
    top.write(block('states "s3"', *lines), FILE)
    assert sizes(top) == {"s3://states/live/a": 1, "s3://states/env:/staging/live/a": 1}
