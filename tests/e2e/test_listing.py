"""`discover` and `query` beyond the simplest cases."""

import json

from samples import GROUP, block, resource


def listed(aws, *arguments):
    result = aws.run("discover", "-json", *arguments)
    return [(entry["type"], entry["display_name"]) for entry in json.loads(result.stdout)], result


def test_children_are_listed_below_found_and_managed_parents_but_not_twice(aws, cloud):
    inline = 'ingress {\n protocol = "tcp"\n from_port = 1\n to_port = 1\n cidr_blocks = ["10.0.0.0/8"]\n }'
    aws.write(resource(f"{GROUP}.managed", 'name = "managed"') + resource("aws_security_group.web", inline))
    aws.init().apply()
    cloud.add_log_group("stray")
    metric = {"metricName": "m", "metricNamespace": "n", "metricValue": "1"}
    for name in "managed", "stray":
        cloud.client("logs").put_metric_filter(
            logGroupName=name, filterName=name, filterPattern="x", metricTransformations=[metric]
        )
    kind = "aws_cloudwatch_log_metric_filter"
    cloud.denied.add("ListTopics")
    found, result = listed(
        aws, f"-type={kind}", "-type=aws_*security_group*", "-type=aws_sns_topic", "-type=aws_iam_group"
    )
    assert found == [(kind, "managed"), (kind, "stray")]
    result.says("could not list aws_sns_topic", "aws_iam_group cannot be listed")
    assert listed(aws, "-type=aws_security_group", "-include-built-in")[0] == [("aws_security_group", "default")]


def test_a_list_may_read_another_and_its_results_become_linked_code(aws, cloud):
    ec2 = cloud.client("ec2")
    vpc = ec2.create_vpc(CidrBlock="10.7.0.0/16")["Vpc"]["VpcId"]
    ec2.create_subnet(VpcId=vpc, CidrBlock="10.7.1.0/24")
    config = block("config", block("filter", "name = var.filter", "values = [each.key]"))
    query = [
        block('variable "filter"'),
        block("locals", "networks = toset(list.aws_vpc.all.data[*].state.id)"),
        block('list "aws_vpc" "all"', "provider = aws", "include_resource = true"),
        block('list "aws_subnet" "of"', "provider = aws", "for_each = local.networks", config),
    ]
    aws.write("".join(query), "find.tfquery.hcl").init()
    result = aws.run("query", "-json", "-var=filter=vpc-id", "-generate-config-out=found.tf")
    events = [event for event in map(json.loads, result.stdout.splitlines()) if event["type"] == "list_resource_found"]
    network, subnet = (event["list_resource_found"] for event in events)
    assert network["resource_object"]["id"] == vpc and subnet["address"] == f'list.aws_subnet.of["{vpc}"]'
    assert "= aws_vpc.vpc.id" in subnet["config"] and subnet["config"] in (aws.folder / "found.tf").read_text()
    aws.run("plan").says("2 to import, 0 to add, 0 to change")
