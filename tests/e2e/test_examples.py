"""The folders in examples/ do what their comments say. The demo, in tests/packaging, runs the others."""

import json
import shutil
from pathlib import Path

from samples import GROUP, adoptions

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def example(ws, name):
    shutil.copytree(EXAMPLES / name, ws.folder, dirs_exist_ok=True)
    return ws.init()


def test_the_examples_are_formatted(ws):
    assert ws.run("fmt", "-check", "-recursive", str(EXAMPLES)).stdout == ""


def test_take_ownership(ws, cloud):
    trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [trust]})
    cloud.client("iam").create_role(RoleName="orders", AssumeRolePolicyDocument=policy)
    example(ws, "take-ownership").apply().says("1 imported, 1 added, 1 changed, 0 destroyed")
    assert "CreateRole" not in cloud.writes and cloud.log_groups() == {"/aws/lambda/orders": 14}
    assert ws.is_settled()


def test_late_ids(ws, cloud):
    example(ws, "late-ids").apply().says("1 imported, 4 added, 1 changed, 0 destroyed")
    assert "CreateRoute" not in cloud.writes and "ReplaceRoute" in cloud.writes
    assert ws.is_settled()


def test_import_only(ws, cloud):
    cloud.add_log_group("/audit")
    plan = example(ws, "import-only").plan("-import-only", "-imports=imports/audit.tf")
    assert adoptions(plan)[f"{GROUP}.audit"]["differences"] == ["retention_in_days"]
    ws.run("apply", "-import-only", "saved.plan").says("1 imported")
    assert cloud.writes == [] and list(ws.managed()) == [f"{GROUP}.audit"]


def test_import_command(ws, cloud):
    arguments = f"{GROUP}.app", "/app"
    example(ws, "import-command").run("import", "-dry-run", *arguments, code=2)
    cloud.add_log_group("/app")
    ws.run("import", "-dry-run", *arguments).says("retention_in_days")
    assert ws.managed() == {}
    ws.run("import", *arguments)
    assert cloud.writes == [] and list(ws.managed()) == [f"{GROUP}.app"]
