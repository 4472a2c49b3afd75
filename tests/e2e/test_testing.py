"""The `test` command: each run gets the verdict that Terraform gives it."""

import json
import re
from pathlib import Path

import pytest

from samples import block, resource


def suites():
    """The folders of `suites.txt`, by name. A line `@ CONDITION` stands for an assertion."""
    text = (Path(__file__).parent / "suites.txt").read_text()
    text = re.sub(r"^ *@ (.*)$", r'assert {\n  condition = \1\n  error_message = "Wrong."\n}', text, flags=re.M)
    for suite in re.split(r"^=== ", text, flags=re.M)[1:]:
        name, *files = re.split(r"^--- (\S+)\n", suite, flags=re.M)
        yield pytest.param(dict(zip(files[::2], files[1::2], strict=True)), id=name.strip())


def verdicts(ws, *flags):
    result = ws.run("test", "-json", *flags, code=None)
    events = [json.loads(line) for line in result.stdout.splitlines()]
    ends = [event.get("test_run") or event.get("test_file") or {} for event in events]
    statuses = {(end["path"], end.get("run")): end["status"] for end in ends if "status" in end}
    return statuses, events[-1]["test_summary"], result.code


@pytest.mark.parametrize("files", list(suites()))
def test_the_verdicts_are_terraforms(ws, files):
    for name, text in files.items():
        ws.write(text, name)
    # Terraform works in the folder as terrane's init leaves it.
    ours, theirs = verdicts(ws.init(), "-var=given=flag"), verdicts(ws.using("terraform"), "-var=given=flag")
    assert ours == theirs and "pass" in ours[0].values()


@pytest.mark.slow
def test_what_was_left_can_be_destroyed_from_the_kept_state(aws, cloud):
    aws.write('resource "aws_cloudwatch_log_group" "a" { name = "under-test" }')
    aws.write('run "create" {}', "main.tftest.hcl").init()
    cloud.denied.add("DeleteLogGroup")
    result = aws.run("test", code=1).says("1 passed", "aws_cloudwatch_log_group.a")
    assert list(cloud.log_groups()) == ["under-test"] and aws.managed() == {}
    cloud.denied.clear()
    aws.run("destroy", "-auto-approve", "-state=" + re.search(r"\S+\.tfstate", result.stderr)[0])
    assert cloud.log_groups() == {}


def test_the_module_of_a_run_is_fetched_for_terraform_too(ws):
    ws.write('output "answer" { value = 42 }', "package/main.tf")
    ws.write(f'module "inner" {{ source = "file://{ws.folder}/package" }}', "setup/main.tf")
    ws.write('run "a" {\n  module { source = "./setup" }\n}', "tests/main.tftest.hcl").write("")
    ws.run("test", code=1).says("not installed", "terrane init")
    ws.init().run("test").says("1 passed")
    ws.using("terraform").run("test").says("1 passed")


def test_destroying_what_was_left_spares_a_real_object_with_the_id_of_a_mock(aws, cloud):
    cloud.add_log_group("real")
    stubborn = block('provisioner "local-exec"', "when = destroy", 'command = "test -e done"')
    aws.write(resource("aws_cloudwatch_log_group.it", 'name = "real"'))
    aws.write(resource("terraform_data.it", "input = aws_cloudwatch_log_group.it.id", stubborn), "more.tf")
    mock = block('mock_resource "aws_cloudwatch_log_group"', 'defaults = { id = "real", region = "us-east-1" }')
    aws.write(block('mock_provider "aws"', mock) + 'run "a" {}', "main.tftest.hcl").init().run("test", code=1)
    [state] = aws.folder.glob(".terraform/test-*/a.tfstate")
    aws.write("", "done").run("destroy", "-auto-approve", f"-state={state}").says("only forgotten", "1 destroyed")
    assert list(cloud.log_groups()) == ["real"]
