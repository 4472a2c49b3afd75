"""The figures of docs/discovery.md. scripts/measure-discovery runs this; it takes too long for every change."""

import json
import os

import pytest
from moto.sqs.models import Queue

from estates import (
    beside,
    chosen_settings,
    import_blocks,
    is_same,
    judge,
    lay_out,
    lose_the_state,
    lost_settings,
    rebuild,
    type_of,
)
from samples import block

GOAL = 0.9
UNCHANGED_GOAL = 0.95
KEPT_GOAL = 0.98
PEERS = os.environ.get("PEERS", "terraform tofu").split()


def add_strangers(cloud):
    """Objects of another team that look like the estate's."""
    ec2 = cloud.client("ec2")
    for tags in (
        [{"Key": "Team", "Value": "other"}],
        [{"Key": "Name", "Value": "shop"}, {"Key": "Team", "Value": "other"}],
    ):
        specifications = [{"ResourceType": "vpc", "Tags": tags}]
        vpc = ec2.create_vpc(CidrBlock="10.20.0.0/16", TagSpecifications=specifications)["Vpc"]["VpcId"]
        ec2.create_subnet(VpcId=vpc, CidrBlock="10.20.10.0/24", AvailabilityZone="us-east-1a")
        ec2.create_security_group(VpcId=vpc, GroupName="shop-balancer", Description="From the internet")
        ec2.create_route_table(VpcId=vpc)
    ec2.allocate_address()
    ec2.create_volume(AvailabilityZone="us-east-1a", Size=8)
    cloud.client("kms").create_key()
    cloud.client("sns", "eu-west-1").create_topic(Name="shop-orders")
    cloud.client("logs", "eu-west-1").create_log_group(logGroupName="/shop/orders")


def recover(ws, cloud, made):
    lose_the_state(ws)
    ws.init().apply("-import-only", "-take-ownership", timeout=900)
    found = ws.managed()
    wrong = sorted(address for address in found if not is_same(made[address], found[address]))
    print(f"recovery: {len(found)} of {len(made)}; wrong: {wrong}; left: {sorted(made.keys() - found.keys())}")
    assert not wrong and len(found) >= GOAL * len(made)
    assert set(cloud.writes) <= {"AdminGetUser"}, "which reads, though its name does not begin as a read's"


def report(title, ws):
    verdict = judge(ws)
    print(
        f"{title}: {len(verdict.resources)} resources, {len(verdict.valid)} valid, {len(verdict.unchanged)} unchanged, "
        f"{verdict.links} references, {verdict.secrets} secrets; "
        f"invalid: {sorted(verdict.resources - verdict.valid)}; changed: {sorted(verdict.valid - verdict.unchanged)}"
    )
    return verdict


def meets_the_goals(verdict):
    return (
        verdict.valid == verdict.resources
        and len(verdict.unchanged) >= UNCHANGED_GOAL * len(verdict.valid)
        and not verdict.secrets
    )


def generate_for_imports(ws, made):
    verdicts = {}
    for name, program in [("terrane", ws.program), *zip(PEERS, PEERS, strict=True)]:
        folder = beside(ws, f"imports-{name}", program).write(import_blocks(made), "imports.tf")
        folder.run("plan", "-generate-config-out=found.tf", code=None, timeout=900)
        verdicts[name] = folder, report(f"{name} plan", folder)
    assert meets_the_goals(verdicts["terrane"][1])
    return verdicts


def rebuild_from(name, folder, verdict, made, chosen):
    valid = rebuild(folder, verdict)
    lost, total = lost_settings(chosen, made, verdict, folder.managed()), sum(map(len, chosen.values()))
    print(
        f"{name}, rebuilt: {len(valid)} valid as a create, {len(folder.managed())} made, "
        f"{total - len(lost)} of {total} settings kept" + (f"; lost: {lost}" if name == "terrane" else "")
    )
    assert name != "terrane" or (valid == verdict.resources and len(lost) <= (1 - KEPT_GOAL) * total)


def generate_by_listing(ws, made):
    types = sorted({type_of(address) for address in made})
    ours = beside(ws, "listed-terrane", ws.program)
    ours.run("discover", *(f"-type={name}" for name in types), "-generate-config-out=found.tf", timeout=900)
    verdict = report("terrane discover", ours)
    assert meets_the_goals(verdict)
    if "terraform" not in PEERS:
        return

    # Terraform lists below a parent only when told which, so it gets the types that need none.
    theirs = beside(ws, "listed-terraform", "terraform")
    [schema] = json.loads(theirs.run("providers", "schema", "-json").stdout)["provider_schemas"].values()
    for name, listing in schema["list_resource_schemas"].items():
        if name in types and not any(each.get("required") for each in listing["block"].get("attributes", {}).values()):
            theirs.write(block(f'list "{name}" "all"', "provider = aws"), f"{name}.tfquery.hcl")
    theirs.run("query", "-generate-config-out=found.tf", timeout=900)
    report("terraform query", theirs)


@pytest.mark.parametrize("estate", ["aws", "more-aws", "kubernetes"])
def test_estate(estate, ws, cloud, request, monkeypatch):
    # The provider imports a queue only by a URL of this form. It is a name: requests still go to the emulator.
    monkeypatch.setattr(
        Queue, "url", lambda queue, _: f"https://sqs.{queue.region}.aws.invalid/{queue.account_id}/{queue.name}"
    )
    if estate == "kubernetes":
        request.getfixturevalue("kubernetes")
    lay_out(ws, estate).using("terraform").init().apply("-parallelism=30", timeout=1800)
    made = ws.managed()
    print(f"\n{estate}: {len(made)} objects of {len({type_of(address) for address in made})} types")
    chosen = chosen_settings(ws.using("terraform"))
    cloud.calls.clear()
    generated = generate_for_imports(ws, made) if estate != "more-aws" else {}
    if estate == "aws":
        generate_by_listing(ws, made)
    add_strangers(cloud)
    recover(ws, cloud, made)
    for name, (folder, verdict) in generated.items() if estate == "aws" else ():
        cloud.reset()
        rebuild_from(name, folder, verdict, made, chosen)
