"""The estates of tests/estate, and ways to judge a recovered state and generated code against them."""

import json
import os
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
# Arguments that steer only a delete, and that the cloud does not keep.
UNREADABLE = {"aws_kms_key.deletion_window_in_days"}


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
    # The id of the object that each valid resource imports.
    ids: dict


def without_refused(terraform, valid):
    """Saves a plan, once the resources that are refused are out of `valid` and of the folder."""
    while True:
        result = terraform.run("plan", "-json", "-out=judged.plan", code=None, timeout=900)
        if result.code == 0:
            break
        events = map(json.loads, result.stdout.splitlines())
        errors = [event["diagnostic"] for event in events if event["@level"] == "error"]
        refused = {error.get("address") or error["range"]["filename"].removesuffix(".tf") for error in errors}
        assert refused & valid, errors
        if os.environ.get("SHOW_REFUSALS"):
            print(*(f"{error.get('address')}: {error['summary']} {error['detail']}" for error in errors), sep="\n")
        valid -= refused
        for address in refused:
            (terraform.folder / f"{address}.tf").unlink()


def judge(ws):
    """Has Terraform plan found.tf, with every resource that it refuses taken out."""
    code = (ws.folder / "found.tf").read_text()
    blocks = re.findall(r"^(?:resource [^\n]*{}|(?:resource|import) .*?^})\n", code, re.MULTILINE | re.DOTALL)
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
    without_refused(terraform, valid)
    changes = json.loads(terraform.run("show", "-json", "judged.plan").stdout)["resource_changes"]
    unchanged = {change["address"] for change in changes if change["change"]["actions"] == ["no-op"]}
    ids = {change["address"]: change["change"]["before"]["id"] for change in changes if change["change"]["before"]}
    links = len(re.findall(r"\baws_\w+\.\w+\.(?:id|arn)\b", code))
    return Verdict(set(by_address), valid, unchanged, links, code.count("estate-secret"), ids)


def chosen_settings(ws):
    """For each address, the arguments that its author set, less secrets and what no import can read."""
    plan = ws.plan("-refresh=false")
    written = {it["address"]: it.get("expressions", {}) for it in plan["configuration"]["root_module"]["resources"]}
    return {
        it["address"]: {
            name: it["values"][name]
            for name in written[it["address"].split("[")[0]]
            if it["sensitive_values"].get(name) is not True and f"{it['type']}.{name}" not in UNREADABLE
        }
        for it in plan["prior_state"]["values"]["root_module"]["resources"]
    }


def rebuild(ws, verdict):
    """Has Terraform apply what `judge` left, with no imports, where nothing exists. Gives the resources that it plans."""
    terraform, valid = ws.using("terraform"), set(verdict.valid)
    for address in valid:
        text = (ws.folder / f"{address}.tf").read_text()
        text = re.sub(r"^import .*?^}\n", "", text, flags=re.MULTILINE | re.DOTALL)
        # As the user would, once told to.
        ws.write(re.sub(r'(?<!!)(= ")replace-with-the-real-value', r"\1filled-in", text), f"{address}.tf")
    without_refused(terraform, valid)
    terraform.apply("-parallelism=30", code=None, timeout=1800)
    return valid


def lost_settings(chosen, made, verdict, rebuilt):
    """The chosen settings that the rebuilt objects lack. New ids stand for the old ones."""
    twins = {}
    for address in chosen:
        same = [
            new for new, id in verdict.ids.items() if type_of(new) == type_of(address) and id == made[address]["id"]
        ]
        twins[address] = rebuilt.get(next(iter(same), re.sub(r"[][]", "_", address)), {})
    renamed = {
        twin[name]: made[address][name]
        for address, twin in twins.items()
        for name in ("id", "arn", "dns_name")
        if twin.get(name) and made[address].get(name)
    }
    pattern = re.compile("|".join(map(re.escape, sorted(renamed, key=len, reverse=True))) or "$^")

    def plain(value):
        """Without order, spacing and zeros, and with the old ids."""
        match value:
            case dict():
                return {name: plain(part) for name, part in value.items() if part}
            case list():
                return sorted(map(plain, value), key=str)
            case str() if value.startswith(("{", "[")):
                return plain(json.loads(value))
            case str():
                return pattern.sub(lambda found: renamed[found[0]], value)
        return value

    def is_kept(address, name):
        twin, value = twins[address], chosen[address][name]
        # An import may give an object's ARN for its name, or the reverse.
        names = [{it["id"], it.get("arn"), it.get("name"), it.get("fqdn")} for it in made.values()]
        pair = value, plain(twin.get(name))
        is_alias = all(isinstance(it, str) for it in pair) and any(set(pair) <= both for both in names)
        return bool(twin) and (plain(twin[name]) == plain(value) or is_alias)

    return [f"{address}.{name}" for address in chosen for name in chosen[address] if not is_kept(address, name)]
