"""The estates of tests/estate, and ways to judge a recovered state and generated code against them."""

import json
import re
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path

ESTATES = Path(__file__).resolve().parents[2] / "estate"

# The provider asks for a bucket's tags at ACCOUNT.127.0.0.1, which only a proxy can reach. moto serves as its own.
THROUGH_MOTO = {"HTTP_PROXY": "http://127.0.0.1:5000", "NO_PROXY": "127.0.0.1/32"}

# The ids to import by, where they are not the `id` attribute.
IMPORT_IDS = {
    "aws_cloudwatch_event_target": "{event_bus_name}/{rule}/{target_id}",
    "aws_cloudwatch_log_metric_filter": "{log_group_name}:{name}",
    "aws_ecs_cluster": "{name}",
    "aws_ecs_task_definition": "{arn}",
    "aws_iam_group_policy_attachment": "{group}/{policy_arn}",
    "aws_iam_user_group_membership": "{user}/{groups[0]}",
    "aws_lambda_permission": "{function_name}/{statement_id}",
    "aws_route": "{route_table_id}_{destination_cidr_block}",
    "aws_route_table_association": "{subnet_id}/{route_table_id}",
    "aws_security_group_rule": "{security_group_id}_{type}_{protocol}_{from_port}_{to_port}_{cidr_blocks[0]}",
}


def lay_out(ws, estate):
    shutil.copytree(ESTATES / estate, ws.folder, dirs_exist_ok=True)
    with zipfile.ZipFile(ws.folder / "function.zip", "w") as archive:
        archive.writestr("main.py", "def handle(event, context): pass\n")
    ws.env |= THROUGH_MOTO
    return ws


def beside(ws, name, program):
    """An initialised folder with the estate's provider and nothing else."""
    other = type(ws)(ws.folder.with_name(name), program, ws.env)
    shutil.copy(ws.folder / "provider.tf", other.folder)
    return other.init()


def lose_the_state(ws):
    for path in ws.folder.glob("terraform.tfstate*"):
        path.unlink()


def type_of(address):
    return address.split(".")[0]


def is_same(made, found):
    """Some ids are made up by the provider, anew on each import. Then all else that was read back must agree."""
    if made["id"] == found["id"]:
        return True
    return all(made[name] == value for name, value in found.items() if name != "id" and value and made[name])


def import_blocks(objects):
    def one(address, attributes):
        name = IMPORT_IDS.get(type_of(address), "{id}").format(**attributes)
        return f"import {{\n  to = {re.sub(r'[][]', '_', address)}\n  id = {json.dumps(name)}\n}}\n"

    return "".join(one(*item) for item in objects.items())


@dataclass
class Verdict:
    resources: set
    valid: set
    unchanged: set
    links: int
    secrets: int


def judge(ws):
    """Has Terraform plan found.tf, with every resource that it refuses taken out."""
    code = (ws.folder / "found.tf").read_text()
    blocks = re.findall(r"^(?:resource|import) .*?(?:^}|{})\n(?=\n|\Z)", code, re.MULTILINE | re.DOTALL)
    if (own := ws.folder / "imports.tf").exists():
        blocks += re.findall(r"^import .*?^}\n", own.read_text(), re.MULTILINE | re.DOTALL)
        own.unlink()
    by_address = {}
    for text in blocks:
        found = re.match(r'resource "(\S+)" "(\S+)"', text) or re.search(r"\bto += (\w+)\.(\S+)", text)
        by_address.setdefault(".".join(found.groups()), []).append(text)
    (ws.folder / "found.tf").unlink()
    shutil.rmtree(ws.folder / ".terraform")
    (ws.folder / ".terraform.lock.hcl").unlink(missing_ok=True)
    terraform = ws.using("terraform").init()

    # An import block for which no resource was written counts as an invalid resource.
    valid = {address for address, texts in by_address.items() if len(texts) == 2}
    for address in valid:
        ws.write("".join(by_address[address]), f"{address}.tf")
    while True:
        result = terraform.run("plan", "-json", "-out=judged.plan", code=None, timeout=900)
        if result.code == 0:
            break
        events = map(json.loads, result.stdout.splitlines())
        errors = [event["diagnostic"] for event in events if event["@level"] == "error"]
        refused = {error.get("address") or error["range"]["filename"].removesuffix(".tf") for error in errors}
        assert refused & valid, errors
        valid -= refused
        for address in refused:
            (ws.folder / f"{address}.tf").unlink()
    changes = json.loads(terraform.run("show", "-json", "judged.plan").stdout)["resource_changes"]
    unchanged = {change["address"] for change in changes if change["change"]["actions"] == ["no-op"]}
    links = len(re.findall(r"\baws_\w+\.\w+\.(?:id|arn)\b", code))
    return Verdict(set(by_address), valid, unchanged, links, code.count("estate-secret"))
