"""Real providers as processes: their schemas, the cache of those, their logs, and signals."""

import json
import os
import signal

import pytest

from samples import block, resource

PET = resource("random_pet.a")


def test_schemas_of_both_protocols_are_read_as_terraform_reads_them(ws):
    names = "kubernetes", "local", "null", "time", "tls", "external"
    ws.write("".join(block(f'provider "{name}"') for name in names))
    theirs, ours = (
        json.loads(ws.using(program).init().run("providers", "schema", "-json").stdout)["provider_schemas"]
        for program in ("terraform", ws.program)
    )
    for schema in theirs.values():
        schema.pop("action_schemas", None)
    assert len(theirs) == len(names) and ours == theirs


def test_a_schema_is_asked_for_once_and_again_if_its_cache_is_damaged(ws, tmp_path):
    ws.env |= {"XDG_CACHE_HOME": str(tmp_path / "cache"), "TF_LOG": "trace"}
    ws.write(PET).init()

    def asks():
        return "GetProviderSchema" in ws.run("validate").stderr

    assert [asks(), asks()] == [True, False]
    [file] = tmp_path.glob("cache/terrane/schemas/*")
    file.write_bytes(file.read_bytes()[:-100])
    assert [asks(), asks()] == [True, False]


def test_a_cache_that_cannot_be_written_stops_nothing(ws, tmp_path):
    (tmp_path / "file").write_text("")
    ws.env["XDG_CACHE_HOME"] = str(tmp_path / "file")
    ws.write(PET).init().apply()
    assert list(ws.managed()) == ["random_pet.a"]


def test_providers_logs_appear_only_when_asked_for_by_name(aws):
    aws.write(resource("aws_ssm_parameter.a", 'name = "a"', 'type = "String"', 'value = "hunter2"')).init()
    aws.env["TF_LOG"] = "trace"
    log = aws.apply().stderr
    assert "ApplyResourceChange" in log and "hunter2" not in log and "HTTP Request Sent" not in log
    aws.env["TF_LOG_PROVIDER"] = "debug"
    assert "HTTP Request Sent" in aws.run("plan").stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_the_whole_group_lets_providers_answer(ws, number):
    ws.write(resource("time_sleep.a", 'create_duration = "60s"')).init()
    process = ws.start("apply", "-auto-approve", start_new_session=True)
    while "Creating..." not in (line := process.stdout.readline()):
        assert line
    os.killpg(process.pid, number)
    _, errors = process.communicate(timeout=30)
    assert process.returncode == 1 and "died" not in errors


@pytest.mark.slow
def test_a_resource_of_dynamic_types_plans_as_under_terraform_and_settles(ws, kubernetes):
    def manifest(value):
        metadata = 'metadata = { name = "dynamic", namespace = "default" }'
        body = f'manifest = {{ apiVersion = "v1", kind = "ConfigMap", {metadata}, data = {{ a = "{value}" }} }}'
        return kubernetes + resource("kubernetes_manifest.a", body, 'field_manager { name = "test" }')

    peer = ws.write(manifest("one")).using("terraform").init()
    for value in "one", "two":
        assert ws.write(manifest(value)).changes() == peer.changes()
        ws.apply()
    assert ws.is_settled() and peer.is_settled()
    ws.run("destroy", "-auto-approve")
