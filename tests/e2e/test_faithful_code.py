"""Generated code could build its object again, and notices when a setting is changed."""

import json

import pytest

from estates import lose_the_state
from samples import GROUP, block, importing


def key_policy(principal):
    statement = {"Effect": "Allow", "Principal": {"AWS": principal}, "Action": "kms:*", "Resource": "*"}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


def generate(ws, *kinds):
    ws.init().run("discover", *(f"-type={kind}" for kind in kinds), "-generate-config-out=found.tf")
    return (ws.folder / "found.tf").read_text()


def make_table(cloud):
    tables = cloud.client("dynamodb")
    index = {
        "IndexName": "by-day",
        "KeySchema": [{"AttributeName": "day", "KeyType": "HASH"}],
        "Projection": {"ProjectionType": "ALL"},
    }
    tables.create_table(
        TableName="orders",
        BillingMode="PAY_PER_REQUEST",
        AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in ("id", "day")],
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        GlobalSecondaryIndexes=[index],
    )
    tables.update_continuous_backups(
        TableName="orders", PointInTimeRecoverySpecification={"PointInTimeRecoveryEnabled": True}
    )
    tables.update_time_to_live(TableName="orders", TimeToLiveSpecification={"Enabled": True, "AttributeName": "until"})
    return tables


@pytest.mark.slow
def test_the_code_builds_the_same_objects_in_an_empty_account(aws, cloud):
    make_table(cloud)
    cloud.client("secretsmanager").create_secret(Name="live/payments")
    generate(aws, "aws_dynamodb_table", "aws_secretsmanager_secret")
    aws.apply("-import-only")
    aws.run("import", "-prune")
    lose_the_state(aws)
    cloud.reset()
    aws.using("terraform").init().apply()
    tables = cloud.client("dynamodb")
    assert [
        index["IndexName"] for index in tables.describe_table(TableName="orders")["Table"]["GlobalSecondaryIndexes"]
    ] == ["by-day"]
    assert tables.describe_time_to_live(TableName="orders")["TimeToLiveDescription"]["AttributeName"] == "until"
    assert "ENABLED" in str(
        tables.describe_continuous_backups(TableName="orders")["ContinuousBackupsDescription"][
            "PointInTimeRecoveryDescription"
        ]
    )
    assert [secret["Name"] for secret in cloud.client("secretsmanager").list_secrets()["SecretList"]] == [
        "live/payments"
    ]


def test_a_key_opened_to_everyone_shows_in_the_plan(aws, cloud):
    keys = cloud.client("kms")
    key = keys.create_key(KeyUsage="ENCRYPT_DECRYPT", Policy=key_policy("arn:aws:iam::123456789012:role/only"))[
        "KeyMetadata"
    ]["KeyId"]
    generate(aws, "aws_kms_key")
    aws.apply()
    assert aws.is_settled()
    keys.put_key_policy(KeyId=key, PolicyName="default", Policy=key_policy("*"))
    assert not aws.is_settled()


@pytest.mark.slow
def test_the_code_serves_to_recover_its_own_state(aws, cloud):
    make_table(cloud)
    generate(aws, "aws_dynamodb_table")
    aws.apply()
    aws.run("import", "-prune")
    lose_the_state(aws)
    aws.apply("-import-only", "-take-ownership").says("1 imported")


def test_a_placeholder_never_reaches_the_cloud(aws, cloud):
    parameters = cloud.client("ssm")
    parameters.put_parameter(Name="password", Value="Hunter2Hunter2", Type="SecureString")
    generate(aws, "aws_ssm_parameter")
    aws.apply()
    aws.run("import", "-prune")
    code = (aws.folder / "found.tf").read_text()
    aws.write(code.replace('= "password"', '= "renamed"'), "found.tf").apply(code=1)
    assert parameters.get_parameter(Name="password", WithDecryption=True)["Parameter"]["Value"] == "Hunter2Hunter2"
    lose_the_state(aws)
    cloud.reset()
    aws.using("terraform").init().run("plan", code=1)


@pytest.mark.slow
def test_a_password_inside_a_url_is_a_secret(aws, cloud):
    cloud.add_log_group("app", tags={"database": "postgres://app:Hunter2Hunter2@db/app"})
    assert "Hunter2" not in generate(aws, GROUP)


@pytest.mark.slow
def test_a_part_of_an_object_is_not_written_as_a_resource_too(aws, cloud):
    ec2 = cloud.client("ec2")
    vpc = ec2.create_vpc(CidrBlock="10.3.0.0/16")["Vpc"]["VpcId"]
    table = ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]
    ec2.create_vpc_endpoint(VpcId=vpc, ServiceName="com.amazonaws.us-east-1.s3", RouteTableIds=[table])
    ec2.run_instances(
        ImageId=ec2.describe_images()["Images"][0]["ImageId"], InstanceType="t3.small", MinCount=1, MaxCount=1
    )
    code = generate(aws, "aws_{vpc,route,route_table,vpc_endpoint,instance,ebs_volume,volume_attachment}")
    assert 'resource "aws_route" ' not in code and 'resource "aws_volume_attachment"' not in code
    aws.run("plan").says("0 to add")


def test_one_missing_object_does_not_stop_the_code_for_the_others(aws, cloud):
    cloud.add_log_group("here")
    aws.write(importing(f"{GROUP}.here", "here") + importing(f"{GROUP}.gone", "gone")).init()
    aws.run("plan", "-generate-config-out=found.tf", code=1).says(f"{GROUP}.gone")
    assert '"here"' in (aws.folder / "found.tf").read_text()


def test_discovery_keeps_to_a_tag_and_writes_a_file_for_each_service(aws, cloud):
    cloud.add_log_group("ours", tags={"Team": "shop"})
    cloud.add_log_group("theirs", tags={"Team": "billing"})
    cloud.client("sns").create_topic(Name="alerts", Tags=[{"Key": "Team", "Value": "shop"}])
    aws.init().run(
        "discover",
        f"-type={GROUP}",
        "-type=aws_sns_topic",
        '-where=self.tags.Team == "shop"',
        "-generate-config-out=found/",
    )
    assert len(list((aws.folder / "found").glob("*.tf"))) == 3
    code = "".join(path.read_text() for path in (aws.folder / "found").glob("*.tf"))
    assert '"ours"' in code and '"alerts"' in code and "theirs" not in code


@pytest.mark.slow
def test_a_type_that_discovery_cannot_see_is_named(aws, cloud):
    cloud.client("iam").create_group(GroupName="builders")
    cloud.client("iam").create_instance_profile(InstanceProfileName="web")
    result = aws.init().run("discover", "-type=aws_iam_*")
    for kind, name in ("aws_iam_group", "builders"), ("aws_iam_instance_profile", "web"):
        assert name in result.stdout or kind in result.stdout + result.stderr, (
            "neither found, nor named as out of sight"
        )


def test_rules_are_written_inside_their_group_unless_they_are_resources(aws, cloud):
    ec2 = cloud.client("ec2")
    found = ec2.create_security_group(GroupName="web", Description="The shop")["GroupId"]
    ec2.authorize_security_group_ingress(GroupId=found, IpProtocol="tcp", FromPort=22, ToPort=22, CidrIp="10.1.0.0/16")
    assert "ingress {" in generate(aws, "aws_security_group")
    aws.run("plan").says("1 to import, 0 to add, 0 to change")
    (aws.folder / "found.tf").unlink()
    code = generate(aws, "aws_security_group", "aws_vpc_security_group_ingress_rule")
    assert "ingress {" not in code and code.count("10.1.0.0/16") == 1


def test_an_object_that_needs_no_change_takes_one_line_of_an_import_only_run(aws, cloud):
    cloud.add_log_group("logs")
    generate(aws, GROUP)
    assert "retention_in_days" in aws.run("plan", "-import-only", "-verbose").stdout
    assert aws.apply("-import-only").says("1 imported").stdout.count(f"{GROUP}.logs") == 1


@pytest.mark.slow
@pytest.mark.lab("providers")
def test_a_manifest_and_a_release_get_real_code(ws, kubernetes):
    cluster = 'kubernetes = { host = "https://127.0.0.1:6443", token = "lab", insecure = true }'
    ws.write("apiVersion: v2\nname: shop\nversion: 1.0.0\n", "shop/Chart.yaml")
    ws.write(kubernetes + block('provider "helm"', cluster), "provider.tf")
    ws.write("""
        resource "helm_release" "shop" {
          name   = "shop"
          chart  = "./shop"
          values = [yamlencode({ replicas = 3, db = { password = "Hunter2" } })]
        }
        resource "kubernetes_manifest" "it" {
          for_each = { ConfigMap = { colour = "teal" }, Secret = { key = base64encode("Hunter2") } }
          manifest = { apiVersion = "v1", kind = each.key, metadata = { name = "shop", namespace = "default" }, data = each.value }
        }
    """).init().apply()
    lose_the_state(ws)
    imports = importing("helm_release.shop", "default/shop") + "".join(
        importing(f"kubernetes_manifest.{kind}", f"apiVersion=v1,kind={kind},namespace=default,name=shop")
        for kind in ("ConfigMap", "Secret")
    )
    ws.write(imports).run("plan", "-generate-config-out=found.tf", code=1).says("`manifest` holds a placeholder")
    code = (ws.folder / "found.tf").read_text()
    print(code)
    assert 'colour = "teal"' in code and "replicas = 3" in code and "Hunter2" not in code and "SHVudGVy" not in code
    ws.apply("-target=kubernetes_manifest.ConfigMap", "-target=helm_release.shop").says("2 imported")
