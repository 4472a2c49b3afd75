"""One object, one owner, across all the states of an organisation."""

import json
import ssl
import urllib.request
import uuid

import pytest

from samples import GROUP, OR_CREATE, OWN, block, group, importing, resource
from workspace import AWS, Workspace

ROOTS = 'roots = ["stacks/*"]\n'
BUCKET = block('states "s3"', 'bucket = "states"', 'prefix = "live/"', 'region = "us-east-1"', "use_path_style = true")
STACKS = block("cloudformation", 'regions = ["us-east-1"]')


def in_bucket(key):
    lines = (
        'bucket = "states"',
        f'key = "{key}"',
        'region = "us-east-1"',
        "use_path_style = true",
        "use_lockfile = true",
    )
    return block("terraform", block('backend "s3"', *lines))


@pytest.fixture
def top(tmp_path, engine, cloud):
    """The folder of the estate file."""
    return Workspace(tmp_path, engine).write(ROOTS, "terrane.estate.hcl")


@pytest.fixture
def stack(top):
    def make(name, text, program=top.program, provider=AWS):
        return Workspace(top.folder / "stacks" / name, program).write(provider, "provider.tf").write(text).init()

    return make


@pytest.mark.parametrize(
    "claim",
    [group("logs", OWN), group("logs") + importing(f"{GROUP}.logs", "logs", OR_CREATE)],
    ids=["own", "or-create"],
)
def test_an_object_that_another_state_holds_is_refused(stack, cloud, claim):
    stack("billing", resource(f"{GROUP}.theirs", 'name = "logs"')).apply()
    ours = stack("shop", claim)
    cloud.calls.clear()
    ours.apply(code=1).says("stacks/billing", f"{GROUP}.theirs", f"{GROUP}.logs")
    assert ours.managed() == {} and cloud.writes == []


def test_a_plain_import_of_it_warns_and_goes_on(stack):
    stack("billing", group("logs")).apply()
    stack("shop", group("logs") + importing(f"{GROUP}.logs", "logs")).apply().says("stacks/billing", "1 imported")


@pytest.mark.slow
def test_the_same_name_in_another_region_is_another_object(stack, cloud):
    stack("europe", group("logs"), provider=AWS.replace("us-east-1", "eu-west-1")).apply()
    cloud.add_log_group("logs")
    stack("shop", group("logs", OWN)).apply().says("1 imported")


@pytest.mark.slow
def test_every_workspace_of_a_root_counts_and_ones_own_state_does_not(stack):
    shop = stack("shop", group("logs", OWN))
    shop.run("workspace", "new", "staging")
    shop.apply()
    assert shop.is_settled()
    shop.run("workspace", "select", "default")
    shop.run("plan", code=1).says("stacks/shop@staging")


def test_a_claim_decided_during_apply_is_checked_too(stack, cloud):
    stack("billing", resource(f"{GROUP}.theirs", 'name = "logs"')).apply()
    late = resource("terraform_data.name", 'input = "logs"') + resource(
        f"{GROUP}.ours", "name = terraform_data.name.output", OWN
    )
    ours = stack("shop", late)
    ours.apply(code=1).says("stacks/billing")
    assert f"{GROUP}.ours" not in ours.managed()


def test_a_twin_that_another_state_holds_drops_out_of_the_candidates(stack):
    network = resource("aws_vpc.main", 'cidr_block = "10.7.0.0/16"', 'tags = { Name = "main" }')
    stack("staging", network).apply()
    live = stack("live", network)
    live.apply()
    ours = live.managed()["aws_vpc.main"]["id"]
    for path in live.folder.glob("terraform.tfstate*"):
        path.unlink()
    live.apply("-import-only", "-take-ownership")
    assert live.managed()["aws_vpc.main"]["id"] == ours


@pytest.mark.slow
def test_states_under_a_prefix_are_read_without_a_lock_or_a_write(top, stack, cloud):
    cloud.client("s3").create_bucket(Bucket="states")
    stack("billing", in_bucket("live/billing.tfstate") + group("logs")).apply()
    cloud.client("s3").put_object(Bucket="states", Key="live/billing.tfstate.tflock", Body=b'{"ID": "held"}')
    cloud.client("s3").put_object(Bucket="states", Key="live/README.md", Body=b"Our states")
    top.write(BUCKET, "terrane.estate.hcl")
    ours = stack("shop", group("logs", OWN))
    cloud.calls.clear()
    ours.run("plan", code=1).says("s3://states/live/billing.tfstate")
    assert cloud.writes == []


def test_a_state_that_cannot_be_read_is_not_an_empty_one(stack, cloud):
    theirs = stack("billing", group("other"))
    theirs.apply()
    state = theirs.folder / "terraform.tfstate"
    state.write_text(state.read_text()[:200])
    cloud.add_log_group("logs")
    stack("shop", group("logs", OWN)).run("plan", code=1).says("stacks/billing")


def test_a_plan_that_adopts_nothing_reads_no_other_state(top, stack, cloud):
    cloud.client("s3").create_bucket(Bucket="states")
    top.write(BUCKET, "terrane.estate.hcl")
    ours = stack("shop", group("logs", OWN))
    cloud.calls.clear()
    ours.apply().says("1 added")
    assert not [call for call in cloud.calls if "/states" in call]


@pytest.mark.slow
def test_an_entry_that_matches_nothing_is_an_error(top, stack, cloud):
    cloud.add_log_group("logs")
    top.write('roots = ["stcaks/*"]\n', "terrane.estate.hcl")
    ours = stack("shop", group("logs", OWN))
    ours.run("plan", code=1).says("stcaks/*", "terrane.estate.hcl")
    ours.run("plan", "-estate=none").says("1 to import")


def test_an_object_of_a_cloudformation_stack_is_refused(top, stack, cloud):
    template = {"Resources": {"Audit": {"Type": "AWS::Logs::LogGroup", "Properties": {"LogGroupName": "logs"}}}}
    cloud.client("cloudformation").create_stack(StackName="legacy", TemplateBody=json.dumps(template))
    top.write(ROOTS + STACKS, "terrane.estate.hcl")
    stack("shop", group("logs", OWN)).run("plan", code=1).says("cloudformation:legacy", "Audit")


@pytest.mark.slow
def test_who_owns_it_and_what_is_owned_twice(top, stack):
    stack("billing", group("logs") + group("bills") + resource("random_integer.n", "min = 1", "max = 1")).apply()
    shop = stack("shop", resource("random_integer.n", "min = 1", "max = 1"))
    shop.apply()
    listed = json.loads(top.run("estate", "list", "-json").stdout)
    assert {state["name"]: state["objects"] for state in listed} == {"stacks/billing": 3, "stacks/shop": 1}
    owners = json.loads(top.run("estate", "owner", "-json", "bills").stdout)
    assert owners == [{"state": "stacks/billing", "address": f"{GROUP}.bills", "type": GROUP}]
    top.run("estate", "owner", "nobody-has-this", code=2)
    top.run("estate", "check")
    shop.write(group("logs") + importing(f"{GROUP}.logs", "logs"), "logs.tf").init().apply()
    [shared] = json.loads(top.run("estate", "check", "-json", code=2).stdout)
    assert shared["id"] == "logs" and {owner["state"] for owner in shared["owners"]} == {
        "stacks/billing",
        "stacks/shop",
    }


def test_discover_gives_the_coverage_of_the_whole_estate(top, stack, cloud):
    stack("billing", group("bills")).apply()
    shop = stack("shop", group("orders"))
    shop.apply()
    for name in "stray", "/aws/lambda/a", "/aws/lambda/b":
        cloud.add_log_group(name)
    top.write(
        ROOTS + block("ignore", f'type = "{GROUP}"', 'id = "/aws/lambda/*"', 'reason = "Lambda"'), "terrane.estate.hcl"
    )
    found = shop.run("discover", "-json", f"-type={GROUP}", "-detailed-exitcode", "-report=report.json", code=2)
    assert [entry["identity"]["name"] for entry in json.loads(found.stdout)] == ["stray"]
    report = json.loads((shop.folder / "report.json").read_text())
    assert report["coverage"] == [{"type": GROUP, "managed": 2, "unmanaged": 1, "ignored": 2}]
    cloud.client("logs").delete_log_group(logGroupName="stray")
    shop.run("discover", f"-type={GROUP}", "-detailed-exitcode")


@pytest.mark.slow
def test_a_type_that_cannot_be_listed_is_not_counted_as_covered(stack, cloud):
    shop = stack("shop", group("orders"))
    cloud.denied.add("DescribeLogGroups")
    shop.run("discover", f"-type={GROUP}", "-report=report.json", code=None)
    report = json.loads((shop.folder / "report.json").read_text())
    assert report["coverage"] == [] and [entry["type"] for entry in report["unlisted"]] == [GROUP]


def test_the_page_holds_names_as_text_and_no_secret(stack, cloud):
    secret = resource("aws_ssm_parameter.key", 'name = "key"', 'type = "SecureString"', 'value = "Hunter2Hunter2"')
    stack("billing", secret).apply()
    tags = [{"ResourceType": "vpc", "Tags": [{"Key": "Name", "Value": "</script><b>bold"}]}]
    vpc = cloud.client("ec2").create_vpc(CidrBlock="10.7.0.0/16", TagSpecifications=tags)["Vpc"]["VpcId"]
    shop = stack("shop", group("orders"))
    shop.run("discover", "-type=aws_vpc", "-type=aws_ssm_parameter", "-report=report.html")
    page = (shop.folder / "report.html").read_text()
    assert (
        vpc in page and "bold" in page and "<b>bold" not in page and "Hunter2" not in page and 'src="http' not in page
    )


def test_no_advice_to_take_over_and_an_import_only_run_leaves_it(stack):
    stack("billing", group("logs")).apply()
    ours = stack("shop", group("logs"))
    failed = ours.apply(code=1).says("stacks/billing")
    assert "take_ownership" not in failed.stderr and "take-ownership" not in failed.stderr
    ours.apply("-import-only", "-take-ownership").says("managed elsewhere", "stacks/billing", "nothing to import")


def test_a_saved_plan_does_not_take_what_another_state_has_taken_since(stack, cloud):
    cloud.add_log_group("logs")
    ours = stack("shop", group("logs", OWN))
    ours.run("plan", "-out=saved.plan")
    ours.run("plan", "-out=alone.plan", "-estate=none")
    stack("billing", group("logs", OWN)).apply()
    ours.run("apply", "saved.plan", code=1).says("stacks/billing")
    assert ours.managed() == {}
    ours.run("apply", "alone.plan").says("1 imported")


def test_a_stacks_tag_needs_no_estate_file(aws, cloud):
    marks = {"aws:cloudformation:stack-name": "legacy", "aws:cloudformation:logical-id": "Audit"}
    cloud.add_log_group("logs", tags=marks)
    aws.write(group("logs", OWN)).init().run("plan", code=1).says("Audit in cloudformation:legacy")
    assert aws.run("discover", "-json", f"-type={GROUP}").stdout.strip() == "[]"
    cloud.denied.add("GetResources")
    aws.run("plan").says("marks of another owner could not be read", "1 to import")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("marks", "owner"),
    [
        ({"annotations": {"meta.helm.sh/release-name": "web"}}, "helm:web"),
        ({"labels": {"app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/instance": "web"}}, "helm:web"),
        ({"annotations": {"argocd.argoproj.io/tracking-id": "shop:/ConfigMap:default/a"}}, "argocd:shop"),
        ({"ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "name": "web", "uid": "1"}]}, "kubernetes:Pod/web"),
    ],
)
def test_kubernetes_objects_name_their_own_owners(ws, kubernetes, marks, owner):
    name = uuid.uuid4().hex
    urllib.request.urlopen(
        urllib.request.Request(
            "https://127.0.0.1:6443/api/v1/namespaces/default/configmaps",
            json.dumps({"metadata": {"name": name} | marks}).encode(),
            {"Authorization": "Bearer lab", "Content-Type": "application/json"},
        ),
        context=ssl._create_unverified_context(),
    ).close()
    manifest = json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "default"}})
    ws.write(kubernetes, "provider.tf")
    for claim in (
        resource("kubernetes_config_map_v1.ours", block("metadata", f'name = "{name}"'), OWN),
        resource("kubernetes_manifest.ours", f"manifest = {manifest}", OWN),
    ):
        ws.write(claim).init().run("plan", code=1).says(owner)


def test_a_part_of_another_states_object_is_refused_unless_that_state_keeps_such_parts_apart(stack, cloud):
    policy = json.dumps(
        json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": "*"}]})
    )
    role = 'name = "worker"', f"assume_role_policy = {policy}"
    theirs = stack(
        "billing", resource("aws_iam_role.worker", *role, block("inline_policy", 'name = "read"', f"policy = {policy}"))
    )
    theirs.apply()
    ours = stack(
        "shop", resource("aws_iam_role_policy.read", 'role = "worker"', 'name = "read"', f"policy = {policy}", OWN)
    )
    ours.run("plan", code=1).says("aws_iam_role.worker in stacks/billing, of which it is a part")
    own = resource("aws_iam_role_policy.own", "role = aws_iam_role.worker.id", 'name = "own"', f"policy = {policy}")
    theirs.write(resource("aws_iam_role.worker", *role) + own).apply()
    ours.run("plan").says("1 to import")
