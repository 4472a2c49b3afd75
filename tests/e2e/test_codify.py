"""`terrane codify` edits the code to say what the cloud has."""

import json

import pytest

from samples import GROUP, block, group, importing, resource


@pytest.fixture
def retain(cloud):
    """Changes a log group's retention behind the engine's back."""
    return lambda name, days: cloud.client("logs").put_retention_policy(logGroupName=name, retentionInDays=days)


def text(ws, name="main.tf"):
    return (ws.folder / name).read_bytes().decode()


def left(ws, *arguments):
    report = json.loads(ws.run("codify", "-json", "-write", *arguments).stdout)
    return {(entry["address"], entry["argument"]) for entry in report["left"]}


def test_a_literal_is_changed_and_every_other_byte_kept(aws, cloud, retain):
    code = group("logs", "retention_in_days=7 # agreed with legal", "/* odd   layout */").replace("\n", "\r\n")
    (aws.folder / "main.tf").write_bytes(code.encode())
    aws.init().apply()
    retain("logs", 30)
    state = text(aws, "terraform.tfstate")
    cloud.calls.clear()
    aws.run("codify", "-detailed-exitcode", code=2).says("retention_in_days=30")
    assert text(aws) == code
    aws.run("codify", "-write")
    assert text(aws) == code.replace("=7", "=30") and text(aws, "terraform.tfstate") == state and cloud.writes == []
    assert aws.using("terraform").init().is_settled()


@pytest.mark.slow
def test_an_argument_and_a_tag_are_added(aws, cloud, retain):
    common = block("locals", 'common = { Team = "shop" }')
    aws.write(
        common + group("logs", 'tags = merge(local.common, { Tier = "web" })') + group("other", "tags = local.common")
    )
    aws.init().apply()
    retain("logs", 30)
    cloud.client("logs").tag_log_group(logGroupName="logs", tags={"cost:centre": "${42}"})
    aws.run("codify", "-write")
    assert text(aws).startswith(common) and "merge(local.common" in text(aws) and aws.is_settled()


@pytest.mark.slow
@pytest.mark.parametrize(
    "files",
    [
        {"main.tf": group("logs", "retention_in_days = local.days"), "origin.tf": block("locals", "days = 7")},
        {
            "main.tf": group("logs", "retention_in_days = var.days"),
            "origin.tf": block('variable "days"', "default = 7"),
        },
        {
            "main.tf": block('variable "days"', "default = 1") + group("logs", "retention_in_days = var.days"),
            "origin.auto.tfvars": "days = 7\n",
        },
        {
            "main.tf": resource(
                f"{GROUP}.each", "for_each = local.groups", "name = each.key", "retention_in_days = each.value.days"
            ),
            "origin.tf": block("locals", "groups = { logs = { days = 7 }, other = { days = 1 } }"),
        },
        {
            "logs/main.tf": block('variable "days"') + group("logs", "retention_in_days = var.days"),
            "origin.tf": block('module "logs"', 'source = "./logs"', "days = 7"),
        },
    ],
    ids=["local", "default", "tfvars", "each-value", "module-argument"],
)
def test_the_edit_goes_to_where_the_value_comes_from(aws, retain, files):
    for name, code in files.items():
        aws.write(code, name)
    aws.init().apply()
    retain("logs", 30)
    aws.run("codify", "-write")
    for name, code in files.items():
        assert text(aws, name) == (code.replace("= 7", "= 30") if name.startswith("origin") else code)
    assert aws.is_settled()


@pytest.mark.slow
def test_a_modules_default_is_overridden_in_the_one_call_that_drifted(aws, retain):
    module = block('variable "name"') + block('variable "days"', "default = 7")
    module += resource(f"{GROUP}.this", "name = var.name", "retention_in_days = var.days")
    aws.write(module, "logs/main.tf")
    aws.write(
        "".join(block(f'module "{name}"', 'source = "./logs"', f'name = "{name}"') for name in "ab")
    ).init().apply()
    retain("b", 30)
    aws.run("codify", "-write")
    assert text(aws, "logs/main.tf") == module and aws.is_settled()


@pytest.mark.slow
def test_an_origin_that_others_share_is_left_unless_they_all_agree(aws, retain):
    code = block("locals", "days = 7") + "".join(group(name, "retention_in_days = local.days") for name in "ab")
    aws.write(code).init().apply()
    retain("a", 30)
    assert left(aws) == {(f"{GROUP}.a", "retention_in_days")} and text(aws) == code
    retain("b", 30)
    assert left(aws) == set() and text(aws) == code.replace("= 7", "= 30")


@pytest.mark.slow
def test_an_edit_not_yet_applied_is_undone_only_on_request(aws, retain):
    aws.write(group("a", "retention_in_days = 7") + group("b", "retention_in_days = 7")).init().apply()
    retain("b", 30)
    aws.write(group("a", "retention_in_days = 90") + group("b", "retention_in_days = 7")).run("codify", "-write")
    assert text(aws) == group("a", "retention_in_days = 90") + group("b", "retention_in_days = 30")
    aws.run("codify", "-write", f"{GROUP}.a")
    assert aws.is_settled()


@pytest.mark.slow
def test_code_is_fitted_to_an_object_about_to_be_adopted_even_where_it_would_be_replaced(aws, cloud):
    ec2 = cloud.client("ec2")
    found = ec2.create_security_group(GroupName="web", Description="Made in 2019")["GroupId"]
    aws.write(resource("aws_security_group.web", 'name = "web"') + importing("aws_security_group.web", found)).init()
    aws.run("codify", "-write")
    assert '"Made in 2019"' in text(aws)
    aws.apply().says("1 imported, 0 added", "0 destroyed")


def test_a_rule_added_in_the_console_becomes_a_block(aws, cloud):
    rule = block("ingress", "from_port = 443", "to_port = 443", 'protocol = "tcp"', 'cidr_blocks = ["10.0.0.0/8"]')
    aws.write(resource("aws_security_group.web", 'name = "web"', rule)).init().apply()
    ssh = {"IpProtocol": "tcp", "FromPort": 22, "ToPort": 22, "IpRanges": [{"CidrIp": "10.1.0.0/16"}]}
    found = aws.managed()["aws_security_group.web"]["id"]
    cloud.client("ec2").authorize_security_group_ingress(GroupId=found, IpPermissions=[ssh])
    aws.run("codify", "-write")
    assert text(aws).count("ingress {") == 2 and aws.is_settled()


@pytest.mark.slow
def test_a_policy_document_is_edited_in_place_and_keeps_its_references(aws, cloud):
    document = (
        '{ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["logs:PutLogEvents"], Resource = %s }] }'
    )
    policy = resource(
        "aws_iam_policy.write", 'name = "write"', f"policy = jsonencode({document % f'{GROUP}.logs.arn'})"
    )
    aws.write(group("logs") + policy).init().apply()
    stored = aws.managed()["aws_iam_policy.write"]
    changed = stored["policy"].replace('"logs:PutLogEvents"', '"logs:PutLogEvents","logs:CreateLogStream"')
    cloud.client("iam").create_policy_version(PolicyArn=stored["arn"], PolicyDocument=changed, SetAsDefault=True)
    aws.run("codify", "-write")
    assert f"{GROUP}.logs.arn" in text(aws) and "jsonencode(" in text(aws) and aws.is_settled()


def test_a_secret_is_neither_written_nor_shown(aws, cloud):
    code = resource("aws_ssm_parameter.key", 'name = "key"', 'type = "SecureString"', 'value = "first"')
    aws.write(code).init().apply()
    cloud.client("ssm").put_parameter(Name="key", Value="Hunter2Hunter2", Type="SecureString", Overwrite=True)
    result = aws.run("codify", "-write").says("aws_ssm_parameter.key", "sensitive")
    assert text(aws) == code and "Hunter2" not in result.stdout + result.stderr


@pytest.mark.slow
def test_a_value_from_a_flag_and_a_deleted_object_are_listed_and_left(aws, cloud, retain):
    code = block('variable "days"') + group("a", "retention_in_days = var.days") + group("b")
    aws.write(code).init().apply("-var=days=7")
    retain("a", 30)
    cloud.client("logs").delete_log_group(logGroupName="b")
    assert {address for address, _ in left(aws, "-var=days=7")} == {f"{GROUP}.a", f"{GROUP}.b"} and text(aws) == code
