"""How many calls run at once, and what providers' processes are given. Calls are counted, and never timed."""

import contextlib
import json
import threading
from pathlib import Path

import pytest

from samples import block, resource

GROUPS = resource("aws_cloudwatch_log_group.all", "count = 12", 'name = "g${count.index}"')
TOPICS = resource("aws_sns_topic.all", "count = 12", 'name = "t${count.index}"')
FAR = {"logs": 0.5, "sns": 0.5}


def aws_provider(*settings, region="us-east-1"):
    return block('provider "aws"', f'region = "{region}"', "skip_metadata_api_check = true", *settings)


def test_each_service_has_its_own_limit_and_a_given_parallelism_is_a_ceiling_for_all(aws, cloud):
    aws.write(GROUPS + TOPICS).init().apply()
    cloud.recede(FAR, {}, gathers=11)
    assert aws.is_settled()
    assert cloud.widest["all"] > 10 >= max(cloud.widest["logs"], cloud.widest["sns"])
    (aws.folder / "terraform.tfstate").rename(aws.folder / "kept")
    types = "-type=aws_cloudwatch_log_group", "-type=aws_sns_topic", "-type=aws_sqs_queue", "-type=aws_ssm_parameter"
    for command in ["plan", "-state=kept"], ["discover", "-generate-config-out=found.txt", *types]:
        cloud.recede({"logs": 0.05, "sns": 0.05}, {}, gathers=2)
        aws.run(*command, "-parallelism=2")
        assert cloud.widest["all"] == 2


def test_a_read_that_the_provider_gives_up_on_for_throttling_is_tried_again(ws, cloud):
    ws.write(aws_provider("max_retries = 1") + resource("aws_cloudwatch_log_group.it", 'name = "it"')).init().apply()
    cloud.recede({}, {})
    cloud.to_refuse["logs"] = 3
    assert ws.is_settled()
    assert cloud.refused["logs"] == 3


def test_aliases_that_differ_only_in_their_tags_share_one_limit_and_other_regions_have_their_own(ws, cloud):
    def groups(alias, *settings, region="us-east-1"):
        lines = "count = 12", f"provider = aws.{alias}", f'name = "{alias}${{count.index}}"'
        provider = aws_provider(f'alias = "{alias}"', *settings, region=region)
        return provider + resource(f"aws_cloudwatch_log_group.{alias}", *lines)

    tagged = groups("b", block("default_tags", 'tags = { Team = "b" }'))
    ws.write(groups("a") + tagged + groups("c", region="eu-west-1")).init().apply()
    for other, is_shared in ("b", True), ("c", False):
        cloud.recede({"logs": 0.7}, {}, gathers=10 if is_shared else 11)
        ws.run("plan", "-target=aws_cloudwatch_log_group.a", f"-target=aws_cloudwatch_log_group.{other}")
        assert (cloud.widest["logs"] <= 10) == is_shared


def fail(_):
    raise RuntimeError("The emulator answers this with 500.")


@pytest.mark.parametrize(("settings", "said"), [([], "attempts, 3,"), (["max_retries = 25"], "sent nothing for 8 s")])
def test_discover_gives_a_failing_listing_up_with_its_error_unless_told_how_often_to_try(ws, cloud, settings, said):
    cloud.before["DescribeLogGroups"].append(fail)
    ws.write(aws_provider(*settings)).init()
    timeout = "-list-timeout=8s" if settings else "-list-timeout=30s"
    warnings = ws.run("discover", "-type=aws_cloudwatch_log_group", timeout).stderr
    assert "could not list aws_cloudwatch_log_group" in warnings
    assert said in warnings


def test_discover_waits_for_an_object_whose_reads_fail_for_a_while(aws, cloud):
    """The provider would leave it out in silence if it ran out of attempts."""
    cloud.client("sns").create_topic(Name="flaky")
    cloud.before["GetTopicAttributes"].append(lambda body: cloud.calls.count("GetTopicAttributes") > 7 or fail(body))
    found = json.loads(aws.init().run("discover", "-type=aws_sns_topic", "-json").stdout)
    assert [topic["type"] for topic in found] == ["aws_sns_topic"]


def test_no_more_than_ten_programs_run_at_once(ws):
    script = "echo + >> log; sleep 0.1; echo - >> log; echo {}"
    ws.write(block('data "external" "all"', "count = 120", f'program = ["sh", "-c", "{script}"]')).init().run("plan")
    running = most = 0
    for sign in (ws.folder / "log").read_text().split():
        running += 1 if sign == "+" else -1
        most = max(most, running)
    assert 1 < most <= 10


def test_configurations_of_one_database_server_share_ten_reads(ws, postgres):
    text = ""
    settings = 'host = "127.0.0.1"', 'username = "lab"', 'sslmode = "disable"'
    for alias in "abcd":
        text += block('provider "postgresql"', f'alias = "{alias}"', *settings)
        reading = "count = 50", f"provider = postgresql.{alias}", 'database = "postgres"'
        text += block(f'data "postgresql_schemas" "{alias}"', *reading)
    ws.write(text).init()
    counts, done = [], threading.Event()

    def watch():
        while not done.is_set():
            counts.append(int(postgres("select count(*) from pg_stat_activity where backend_type = 'client backend'")))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        ws.run("plan")
    finally:
        done.set()
        watcher.join()
    # With the watcher's own, and those that the server has yet to see closed.
    assert 1 < max(counts) <= 20


def test_the_longest_chain_is_read_first(ws):
    def reading(name, *lines):
        program = f'program = ["sh", "-c", "echo {name} >> log; sleep 0.05; echo {{}}"]'
        return block(f'data "external" "{name}"', program, *lines)

    alone = "".join(reading(f"alone{number}") for number in range(10))
    chain = reading("first") + reading("second", "depends_on = [data.external.first]")
    ws.write(alone + chain).init().run("plan", "-parallelism=1")
    assert "first" in (ws.folder / "log").read_text().split()[:2]


def memory_limit(ws):
    script = json.dumps('printf \'{"limit": "%s"}\' "$GOMEMLIMIT"')
    ws.write(block('data "external" "it"', f'program = ["sh", "-c", {script}]'))
    ws.write(block('output "limit"', "value = data.external.it.result.limit"), "out.tf").init().apply()
    return ws.outputs()["limit"]


def test_a_provider_is_told_how_much_memory_it_may_use_unless_the_user_says(ws):
    machine = int(Path("/proc/meminfo").read_text().split()[1]) * 1024
    assert 0 < int(memory_limit(ws)) <= machine / 3
    ws.env |= {"GOMEMLIMIT": "1GiB"}
    assert memory_limit(ws) == "1GiB"


def test_the_memory_of_a_container_counts_and_not_that_of_its_host(ws, tmp_path):
    group, contained = tmp_path / "cgroup", tmp_path / "contained"
    group.mkdir()
    for name, text in {"memory.max": "900000000", "memory.current": "0", "memory.stat": "anon 0"}.items():
        (group / name).write_text(f"{text}\n")
    inside = f'mount --bind {group} /sys/fs/cgroup && exec {ws.program} "$@"'
    contained.write_text(f"#!/bin/sh\nexec unshare --mount sh -c '{inside}' - \"$@\"\n")
    contained.chmod(0o755)
    assert memory_limit(ws.using(str(contained))) == "300000000"


def test_a_provider_that_has_answered_thousands_of_calls_is_started_anew_and_loses_nothing(ws):
    ws.env |= {"TF_LOG": "debug"}
    ws.write(resource("null_resource.all", "count = 800", "triggers = { number = count.index }")).init()
    ws.run("plan", "-out=saved.plan")
    assert ws.run("apply", "saved.plan").stderr.count("starting ") == 2
    assert len({attributes["id"] for attributes in ws.managed().values()}) == 800
    assert ws.run("plan", "-detailed-exitcode").stderr.count("starting ") == 2


def test_a_provider_with_settings_is_never_started_anew_since_it_would_sign_in_again(ws):
    ws.env |= {"TF_LOG": "debug"}
    ws.write(resource("tls_private_key.all", "count = 1100", 'algorithm = "ED25519"')).init()
    assert ws.run("plan").stderr.count("starting ") == 1


def test_only_the_first_process_of_a_provider_with_settings_in_a_small_run_trades_memory_for_time(ws, cloud):
    def heap_growths(text):
        """GOGC of each provider process, when the last of them asks who it is."""
        seen = []
        cloud.before["GetCallerIdentity"] = [lambda _: seen.append(sorted(map(heap_growth, providers_in(ws.folder))))]
        ws.write(text).init().run("plan")
        return max(seen, key=len)

    one, other = resource("aws_sns_topic.one"), resource("aws_sns_topic.other", "provider = aws.other")
    assert heap_growths(aws_provider() + one) == ["400"]
    assert heap_growths(aws_provider() + one + aws_provider('alias = "other"') + other) == ["", "400"]
    (ws.folder / "unit").mkdir()
    ws.write('variable "after" {}\n' + resource("terraform_data.all", "count = 50"), "unit/main.tf")
    many = block('module "many"', 'source = "./unit"', "count = 50", "after = aws_sns_topic.one.id")
    assert "" in heap_growths(aws_provider() + one + many)


def providers_in(folder):
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "cwd").readlink() == folder and (process / "comm").read_text().startswith("terraform-prov"):
                yield process


def heap_growth(process):
    variables = dict(entry.partition("=")[::2] for entry in (process / "environ").read_text().split("\0"))
    return variables.get("GOGC", "")
