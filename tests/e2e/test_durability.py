"""Whatever stops a run, no object is forgotten and the state stays whole."""

import json
import os
import resource as limits
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest
from conftest import wait_until

from samples import GROUP, block, group, resource

GROUPS = resource(f"{GROUP}.many", "count = 40", 'name = "group-${count.index}"')
NETWORKS = resource("aws_vpc.many", "count = 12", 'cidr_block = "10.${count.index}.0.0/16"')
FILES = block('variable "n"') + resource(
    "local_file.many", "count = var.n", 'filename = "../files/${count.index}"', "content = count.index"
)


def on_nth(hooks, n, act):
    """Runs `act` in the n-th call, before the emulator's answer leaves."""
    lock, seen = threading.Lock(), []

    def hook(_):
        with lock:
            seen.append(None)
            if len(seen) == n:
                act()

    hooks.append(hook)


def children(pid):
    return [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except OSError:
        return False


def apply_and_signal(ws, hooks, n, signal_number, *arguments):
    providers = []

    def act():
        providers.extend(children(process.pid))
        process.send_signal(signal_number)
        time.sleep(0.5)

    on_nth(hooks, n, act)
    process = ws.start("apply", "-auto-approve", *arguments)
    process.communicate(timeout=120)
    hooks.clear()
    assert providers and process.returncode != 0
    wait_until(lambda: not any(map(is_running, providers)), "the providers to end with the engine")


def test_after_a_kill_the_next_apply_finishes_the_job(aws, cloud):
    apply_and_signal(aws.write(GROUPS).init(), cloud.after["CreateLogGroup"], 25, signal.SIGKILL)
    aws.apply().says("0 destroyed")
    assert len(aws.managed()) == len(cloud.log_groups()) == 40
    assert aws.using("terraform").init().is_settled()


def test_an_object_that_was_there_before_an_interrupted_create_is_not_taken(aws, cloud):
    cloud.add_log_group("app")
    apply_and_signal(aws.write(group("app")).init(), cloud.before["CreateLogGroup"], 1, signal.SIGKILL)
    aws.apply(code=1).says("ResourceAlreadyExists")
    assert aws.managed() == {}


def test_objects_with_ids_of_their_own_are_not_made_twice_in_silence(aws, cloud):
    apply_and_signal(aws.write(NETWORKS).init(), cloud.after["CreateVpc"], 8, signal.SIGKILL, "-parallelism=1")
    result = aws.run("plan").says("interrupted")
    assert "4 to add" in result.stdout or "5 to add" in result.stdout


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_the_run_and_saves_what_was_made(aws, cloud, signal_number):
    apply_and_signal(aws.write(GROUPS).init(), cloud.before["CreateLogGroup"], 5, signal_number, "-parallelism=2")
    assert 4 <= len(cloud.log_groups()) < 40
    aws.apply()
    assert len(aws.managed()) == len(cloud.log_groups()) == 40


def test_a_provider_that_dies_is_named_and_the_next_apply_finishes(aws, cloud):
    def kill_providers():
        for child in children(process.pid):
            os.kill(child, signal.SIGKILL)

    on_nth(cloud.after["CreateLogGroup"], 25, kill_providers)
    process = aws.write(GROUPS).init().start("apply", "-auto-approve")
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 1 and "hashicorp/aws" in errors
    aws.apply()
    assert len(aws.managed()) == len(cloud.log_groups()) == 40


def test_a_closed_pipe_does_not_stop_an_apply(ws):
    process = ws.write(FILES).init().start("apply", "-auto-approve", "-var=n=200")
    while "Creating..." not in (line := process.stdout.readline()):
        assert line
    process.stdout.close()
    process.wait(120)
    assert len(ws.managed()) == len(list((ws.folder.parent / "files").iterdir())) == 200


@pytest.mark.parametrize("made", range(30, 200, 20))
def test_a_kill_at_any_moment_keeps_the_earlier_state_and_every_reported_object(ws, made):
    ws.write(FILES).init().apply("-var=n=20")
    process = ws.start("apply", "-auto-approve", "-var=n=400")
    reported = 20
    while reported < made:
        line = process.stdout.readline()
        assert line
        reported += "Creation complete" in line
    process.kill()
    process.wait()
    kept = [change for change in ws.changes("-var=n=400").values() if change["actions"] == ["no-op"]]
    assert len(kept) >= made


def test_a_remote_state_gets_what_is_done_while_another_create_hangs(ws, cloud):
    cloud.client("s3").create_bucket(Bucket="states")
    backend = block('backend "s3"', 'bucket = "states"', 'key = "app"', 'region = "us-east-1"', "use_path_style = true")
    stuck = 'provisioner "local-exec" { command = "touch stuck; while [ -e stuck ]; do sleep 0.1; done" }'
    first = resource("terraform_data.first", "count = 5")
    ws.write(
        block("terraform", backend)
        + first
        + resource("terraform_data.last", "depends_on = [terraform_data.first]", stuck)
    )
    process = ws.init().start("apply", "-auto-approve")
    wait_until((ws.folder / "stuck").exists, "the provisioner")
    s3 = cloud.client("s3")

    def is_stored():
        if not any(entry["Key"] == "app" for entry in s3.list_objects_v2(Bucket="states").get("Contents", [])):
            return False
        state = json.load(s3.get_object(Bucket="states", Key="app")["Body"])
        return [len(entry["instances"]) for entry in state["resources"] if entry["name"] == "first"] == [5]

    try:
        wait_until(is_stored, "the state")
        assert process.poll() is None
    finally:
        (ws.folder / "stuck").unlink()
        process.communicate(timeout=60)


def test_a_backend_that_stops_taking_writes_loses_nothing(aws, cloud):
    cloud.client("s3").create_bucket(Bucket="states")
    backend = block('backend "s3"', 'bucket = "states"', 'key = "app"', 'region = "us-east-1"', "use_path_style = true")
    on_nth(cloud.after["CreateLogGroup"], 10, lambda: cloud.denied.add("PUT /states/app"))
    aws.write(block("terraform", backend) + GROUPS).init().apply(code=1)
    cloud.denied.clear()
    aws.apply()
    assert len(cloud.log_groups()) == 40 and aws.is_settled()


def test_a_full_disk_stops_the_run_and_tears_nothing(ws):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=128k", "tmpfs", ws.folder], check=True)
    try:
        ws.env["TF_DATA_DIR"] = str(ws.folder.with_name("data"))
        ws.write(FILES).init().apply("-var=n=20")
        ws.apply("-var=n=400", code=1).says("space")
        assert len(ws.managed()) >= 20
        subprocess.run(["mount", "-o", "remount,size=16m", ws.folder], check=True)
        kept = [change for change in ws.changes("-var=n=400").values() if change["actions"] == ["no-op"]]
        assert len(kept) >= len(list((ws.folder.parent / "files").iterdir())) - 10
    finally:
        subprocess.run(["umount", "--lazy", ws.folder], check=True)


def test_states_and_plans_are_private(ws):
    ws.write(resource("random_password.db", "length = 14")).init().plan()
    ws.run("apply", "saved.plan")
    ws.apply("-replace=random_password.db")
    for name in ("saved.plan", "terraform.tfstate", "terraform.tfstate.backup"):
        assert (ws.folder / name).stat().st_mode & 0o077 == 0, name


OVERSIZED = {
    "count": resource("terraform_data.many", "count = 1000000000"),
    "brackets": block("locals", "deep = " + "[" * 200_000 + "]" * 200_000),
    "operators": block('output "sum"', "value = " + "-" * 200_000 + "1"),
    "product": block('output "all"', "value = length(setproduct(range(1000), range(1000), range(1000), range(1000)))"),
    "digits": block('output "huge"', "value = tostring(1e999999999)"),
    "padding": block('output "wide"', 'value = format("%9999999999s", "")'),
    "module loop": block('module "self"', 'source = "./"'),
    "template loop": block('output "self"', 'value = templatefile("loop.tftpl", {})'),
}


@pytest.mark.parametrize("case", OVERSIZED)
def test_input_past_a_limit_is_refused_quickly(ws, case):
    def cap_memory():
        limits.setrlimit(limits.RLIMIT_DATA, (2 << 30, 2 << 30))

    ws.write('${templatefile("loop.tftpl", {})}', "loop.tftpl").write(OVERSIZED[case])
    result = ws.run("init", code=None, timeout=10, preexec_fn=cap_memory)
    if result.code == 0:
        result = ws.run("plan", code=None, timeout=10, preexec_fn=cap_memory)
    assert result.code == 1 and len(result.stderr) < 10_000
    result.says("main.tf")
