"""Plans, states and event streams, held against what Terraform prints for the same folder."""

import difflib
import json
import re
import shutil
from pathlib import Path

import pytest

from workspace import Workspace

CASES = Path(__file__).parent / "output"
OURS_ALONE = {"terraform_version", "timestamp", "import_only", "adoptions", "@timestamp", "elapsed_seconds"}


def parsed(text):
    return json.loads(text, object_hook=lambda fields: {k: v for k, v in fields.items() if k not in OURS_ALONE})


def assert_same(ours, theirs):
    lines = (json.dumps(side, indent=1, sort_keys=True).splitlines() for side in (theirs, ours))
    differences = list(difflib.unified_diff(*lines, "terraform", "terrane", lineterm="", n=6))
    assert not differences, "\n".join(differences)


def plan_document(ws):
    plan = parsed(ws.run("show", "-json", "saved.plan").stdout)
    # Terraform's order is that of a hash table.
    plan.get("relevant_attributes", []).sort(key=json.dumps)
    return plan


def plan_text(ws):
    """The changes, the summary and the outputs: all but the prose, which each program words itself."""
    text = ws.run("show", "saved.plan").stdout.replace("Terraform", "terrane")
    # Terraform indents a forgotten object by one space less.
    text = re.sub(r"(?m)^ ([#.] )", r"  \1", text)
    # It does not say that an argument of no declared type forces a replacement; terrane does.
    text = re.sub(r"(triggers_replace.*) # forces replacement", r"\1", text)
    return text.split("will perform the following actions:")[1].splitlines()


def plan_events(ws, *arguments):
    events = map(parsed, ws.run("plan", "-json", "-out=saved.plan", *arguments).stdout.splitlines())
    kept = [event for event in events if event["type"] not in ("version", "diagnostic")]
    # Terraform tells of the read that follows an import as of a refresh.
    kept = [event for event in kept if not re.match(r"random_integer\S+ Refresh", event["@message"])]
    return sorted(kept, key=lambda event: event["@message"])


def assert_same_plan(ws, peer, *arguments):
    assert_same(plan_events(ws, *arguments), plan_events(peer, *arguments))
    assert_same(plan_text(ws), plan_text(peer))
    assert_same(plan_document(ws), plan_document(peer))


@pytest.fixture
def peer(ws):
    return Workspace(ws.folder.with_name("peer"), "terraform")


def load(case, *workspaces):
    for ws in workspaces:
        shutil.copytree(CASES / case, ws.folder, dirs_exist_ok=True)
        ws.init()


def test_every_kind_of_value_reads_as_in_terraform(ws, peer):
    load("values", ws, peer)
    peer.apply()
    shutil.copy(peer.folder / "terraform.tfstate", ws.folder)
    for command in ["output"], ["output", "-json"], ["show"], ["state", "show", "tls_cert_request.request"]:
        # Terraform leaves one more empty line between modules.
        assert_same(*(each.run(*command).stdout.replace("\n\n\n#", "\n\n#").splitlines() for each in (ws, peer)))
    assert_same(parsed(ws.run("show", "-json").stdout), parsed(peer.run("show", "-json").stdout))
    assert_same_plan(ws, peer, "-var=step=1")


def test_every_reason_reads_as_in_terraform(ws, peer):
    load("reasons/before", peer)
    peer.apply()
    shutil.copy(peer.folder / "terraform.tfstate", ws.folder)
    load("reasons/after", ws, peer)
    assert_same_plan(ws, peer, "-replace=terraform_data.requested")


def test_modules_and_providers_are_described_as_in_terraform(ws, peer):
    load("modules", ws, peer)
    assert_same_plan(ws, peer, "-var=size=1")
    schemas = [parsed(each.run("providers", "schema", "-json").stdout)["provider_schemas"] for each in (ws, peer)]
    for source in "registry.terraform.io/hashicorp/random", "registry.terraform.io/hashicorp/tls":
        assert_same(schemas[0][source], schemas[1][source])


def test_a_plan_of_terraform_is_refused_with_the_way_out(ws):
    ws.write('resource "terraform_data" "a" {}').using("terraform").init().run("plan", "-out=saved.plan")
    for command in "show", "apply":
        ws.run(command, "saved.plan", code=1).says("saved.plan", "Terraform", "terrane plan -out")
    assert not ws.managed()
