"""A pipeline's runner is killed and its disk thrown away; the next one starts from a fresh checkout."""

import json
import re
import shutil
import signal

import pytest
from test_durability import GROUPS, NETWORKS, on_nth

from samples import GROUP, block, group, resource
from workspace import AWS, Workspace

IN_S3 = (
    'backend "s3"',
    'bucket = "states"',
    'key = "app"',
    'region = "us-east-1"',
    "use_path_style = true",
    "use_lockfile = true",
    "encrypt = true",
    'state_tags = { team = "network" }',
)
IN_PG = 'backend "pg"', 'conn_str = "postgres://lab@127.0.0.1/postgres?sslmode=disable"', 'schema_name = "runners"'
DATA = resource("terraform_data.many", "count = 3")


class Pipeline:
    def __init__(self, folder, engine, cloud, backend):
        self.folder, self.engine, self.backend, self.s3 = folder, engine, backend, cloud.client("s3")
        self.s3.create_bucket(Bucket="states")

    def runner(self, code, program=None):
        shutil.rmtree(self.folder, ignore_errors=True)
        # Only terrane's own runs are given the state's tags, which Terraform does not know.
        backend = [line for line in self.backend if not (program and "state_tags" in line)]
        provider = AWS if "aws_" in code else ""
        ws = Workspace(self.folder, program or self.engine)
        return ws.write(provider + block("terraform", block(*backend)), "provider.tf").write(code).init()

    def keys(self):
        return [found["Key"] for found in self.s3.list_objects_v2(Bucket="states").get("Contents", [])]

    def lose_a_runner(self, code, hooks, n, *arguments):
        """Kills an apply in the n-th hooked call, frees its lock, and returns what it had printed."""
        ws = self.runner(code)
        on_nth(hooks, n, lambda: process.send_signal(signal.SIGKILL))
        process = ws.start("apply", "-auto-approve", *arguments)
        printed, _ = process.communicate(timeout=120)
        hooks.clear()
        assert process.returncode == -signal.SIGKILL
        if "app.tflock" in self.keys():
            lock = json.load(self.s3.get_object(Bucket="states", Key="app.tflock")["Body"])["ID"]
            self.runner(code).run("force-unlock", "-force", lock)
        return printed


@pytest.fixture(params=[IN_S3, IN_PG], ids=["s3", "pg"])
def pipeline(request, tmp_path, engine, cloud):
    if request.param is IN_PG:
        request.getfixturevalue("postgres")("drop schema if exists runners cascade")
    return Pipeline(tmp_path / "runner", engine, cloud, request.param)


only_s3 = pytest.mark.parametrize("pipeline", [IN_S3], ids=["s3"], indirect=True)
only_pg = pytest.mark.parametrize("pipeline", [IN_PG], ids=["pg"], indirect=True)


def test_the_next_runner_finishes_the_job(pipeline, cloud):
    pipeline.lose_a_runner(GROUPS, cloud.after["CreateLogGroup"], 25)
    for peer in ("terraform", "tofu"):
        assert pipeline.runner(DATA, peer).run("workspace", "list").stdout.split() == ["*", "default"]
    ws = pipeline.runner(GROUPS)
    ws.apply().says("0 destroyed")
    assert len(cloud.log_groups()) == len(ws.run("state", "list").stdout.split()) == 40


@only_s3
def test_what_was_reported_is_known_to_the_next_runner_and_was_protected_as_the_state(pipeline, cloud):
    printed = pipeline.lose_a_runner(NETWORKS, cloud.after["CreateVpc"], 8, "-parallelism=1")
    records = [key for key in pipeline.keys() if key.startswith("app.journal/")]
    assert records
    for key in records:
        assert pipeline.s3.head_object(Bucket="states", Key=key)["ServerSideEncryption"] == "AES256"
        assert pipeline.s3.get_object_tagging(Bucket="states", Key=key)["TagSet"][0]["Value"] == "network"
    reported = set(re.findall(r"(aws_vpc\.many\[\d+\]): Creation complete", printed))
    assert printed.count(": Creating...") >= 8
    assert len(reported) >= 6 and reported <= set(pipeline.runner(NETWORKS).run("state", "list").stdout.split())
    for _ in range(2):
        pipeline.runner(NETWORKS).run("plan").says("interrupted")


@only_pg
def test_a_colleague_on_terraform_may_go_first(pipeline, cloud, postgres):
    pipeline.lose_a_runner(group("app"), cloud.after["CreateLogGroup"], 1)
    pipeline.runner(DATA, "terraform").apply()
    pipeline.runner(group("app") + DATA).run("plan").says(f"{GROUP}.app", "interrupted")
    pipeline.runner(DATA).apply()
    assert postgres("select name, count(*) from runners.states group by name") == "default|1"


@only_s3
def test_a_run_that_ends_leaves_only_the_state_even_in_a_versioned_bucket(pipeline):
    pipeline.s3.put_bucket_versioning(Bucket="states", VersioningConfiguration={"Status": "Enabled"})
    pipeline.runner(DATA).apply()
    found = pipeline.s3.list_object_versions(Bucket="states")
    assert {version["Key"] for version in found["Versions"] + found["DeleteMarkers"]} == {"app", "app.tflock"}


@only_s3
@pytest.mark.slow
def test_records_are_found_past_the_first_page_and_go_with_their_workspace(pipeline):
    ws = pipeline.runner(DATA)
    ws.run("workspace", "new", "trial")
    ws.run("workspace", "select", "default")
    for index in range(1000):
        pipeline.s3.put_object(Bucket="states", Key=f"env:/trial/app.journal/a{index}", Body=b"{}")
    create = {"id": 1, "address": "terraform_data.lost", "look": "not_looked"}
    interrupted = json.dumps({"terrane_interrupted": 1, "lineage": "", "creates": [create]})
    pipeline.s3.put_object(Bucket="states", Key="env:/trial/app.journal/interrupted", Body=interrupted)
    ws.run("workspace", "delete", "trial", code=1).says("terraform_data.lost")
    ws.run("workspace", "delete", "-force", "trial")
    assert pipeline.keys() == []


@only_s3
def test_credentials_that_reach_only_the_state_and_its_lock_still_serve(pipeline, cloud):
    class BesideTheState(set):
        def __contains__(self, call):
            return "/states/app.journal/" in call

    cloud.denied = BesideTheState()
    ws = pipeline.runner(DATA)
    result = ws.apply().says("3 added", "s3://states/app.journal/*")
    assert (result.stdout + result.stderr).count("if this machine is lost") == 1 and ws.is_settled()


@only_pg
def test_a_role_that_may_not_delete_rows_still_serves(pipeline, postgres):
    pipeline.runner(DATA)
    postgres("drop role if exists careful; create role careful login; grant usage on schema runners to careful")
    postgres("grant select, insert, update on runners.states to careful")
    postgres("grant usage on sequence global_states_id_seq to careful")
    pipeline.backend = [line.replace("lab@", "careful@") for line in IN_PG]
    pipeline.runner(DATA).apply().says("3 added", "if this machine is lost", "permission denied")
    assert postgres("select name from runners.states") == "default"


@only_s3
@pytest.mark.parametrize("program", [None, "terraform", "tofu"])
def test_a_state_that_cannot_be_uploaded_is_left_where_pipelines_look_for_it(pipeline, cloud, program):
    pipeline.runner(resource("terraform_data.many", "count = 1")).apply()
    ws = pipeline.runner(DATA)
    cloud.denied.add("PUT /states/app")
    ws.apply(code=1).says("errored.tfstate")
    cloud.denied.clear()
    assert (ws.folder / "errored.tfstate").stat().st_mode & 0o077 == 0
    rescued = (ws.folder / "errored.tfstate").read_text()
    pipeline.runner(DATA, program).write(rescued, "errored.tfstate").run("state", "push", "errored.tfstate")
    result = pipeline.runner(DATA).run("plan", "-detailed-exitcode")
    assert "Warning" not in result.stdout + result.stderr and pipeline.keys() == ["app"]


@only_s3
def test_a_state_that_is_ahead_of_its_journal_can_be_pushed_from_another_runner(pipeline, cloud):
    pipeline.runner(DATA).apply()
    code = DATA + group("first") + group("second", f"depends_on = [{GROUP}.first]")
    ws = pipeline.runner(code)
    on_nth(cloud.after["CreateLogGroup"], 2, lambda: cloud.denied.add("PUT /states/app"))
    ws.apply(code=1).says("errored.tfstate")
    cloud.denied.clear()
    rescued = (ws.folder / "errored.tfstate").read_text()
    pipeline.runner(code).write(rescued, "errored.tfstate").run("state", "push", "errored.tfstate")
    result = pipeline.runner(code).run("plan", "-detailed-exitcode")
    assert "Warning" not in result.stdout + result.stderr and pipeline.keys() == ["app"]
