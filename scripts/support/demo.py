"""The stories of scripts/demo. Each checks what it claims, so the demo fails if a claim is untrue."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from logging import ERROR, getLogger
from pathlib import Path

import boto3
from moto.server import ThreadedMotoServer

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@dataclass
class Folder:
    """A scratch copy of an example."""

    path: Path
    terrane: str

    def run(self, command: str, quiet: bool = False, status: int = 0) -> None:
        print(f"$ {command}", flush=True)
        program, *arguments = command.split()
        program = self.terrane if program == "terrane" else program
        result = subprocess.run([program, *arguments], cwd=self.path, capture_output=quiet, text=True)
        check(result.returncode == status, f"`{command}` exited with {result.returncode}\n{result.stderr or ''}")

    def objects(self) -> set[tuple[str, str, str]]:
        """The type, name and id of each object in the state."""
        resources = json.loads((self.path / "terraform.tfstate").read_text())["resources"]
        return {(r["type"], r["name"], each["attributes"]["id"]) for r in resources for each in r["instances"]}


def tell(text: str) -> None:
    print(f"\n### {text}\n", flush=True)


def check(holds: bool, complaint: str) -> None:
    if not holds:
        sys.exit(f"The demo failed: {complaint}")


def log_groups(folder: Folder) -> None:
    logs = boto3.client("logs")
    tell("Three functions need log groups. In this account Lambda has already made the one for `orders`.")
    logs.create_log_group(logGroupName="/aws/lambda/orders")
    print((folder.path / "main.tf").read_text())

    tell("One apply imports and updates the group that exists, and creates the other two.")
    folder.run("terrane init", quiet=True)
    folder.run("terrane apply -auto-approve")
    retention = [group.get("retentionInDays") for group in logs.describe_log_groups()["logGroups"]]
    check(retention == [14, 14, 14], f"the groups' retention is {retention}")

    tell("Going back: without the one line that only terrane knows, both peers carry on from the same state.")
    main = folder.path / "main.tf"
    main.write_text("".join(line for line in main.read_text().splitlines(True) if "create_when_missing" not in line))
    for peer in "terraform", "tofu":
        folder.run(f"{peer} init", quiet=True)
        folder.run(f"{peer} plan -detailed-exitcode")


def recovery(folder: Folder) -> None:
    tell("A network and its services are created, and then their state is lost.")
    folder.run("terrane init", quiet=True)
    folder.run("terrane apply -auto-approve", quiet=True)
    before = folder.objects()
    print("$ rm terraform.tfstate*")
    for path in folder.path.glob("terraform.tfstate*"):
        path.unlink()

    tell("Another team's network has the same addresses. It must not be taken for ours.")
    print(boto3.client("ec2").create_vpc(CidrBlock="10.7.0.0/16")["Vpc"]["VpcId"])

    tell("One command rebuilds the state from the configuration, with no id given and no write to the cloud.")
    folder.run("terrane apply -import-only -take-ownership -auto-approve")
    check(folder.objects() == before, "the state holds other objects than before")

    tell(f"The same {len(before)} objects are back, and there is nothing to change.")
    folder.run("terrane plan -detailed-exitcode")


def estate(folder: Folder) -> None:
    logs = boto3.client("logs")
    tell("Two teams share an account. One file says where their states are.")
    print((folder.path / "terrane.estate.hcl").read_text())
    for team in "billing", "shop":
        folder.run(f"terrane -chdir=stacks/{team} init", quiet=True)
    folder.run("terrane -chdir=stacks/billing apply -auto-approve", quiet=True)

    tell("The shop would take over billing's audit log, and cut it from a year to a week. It is refused.")
    folder.run("terrane -chdir=stacks/shop apply -auto-approve", status=1)
    [audit] = logs.describe_log_groups(logGroupNamePrefix="audit")["logGroups"]
    check(audit["retentionInDays"] == 365, "the audit log was changed")
    folder.run("terrane estate owner audit")

    tell("A nightly job finds what nobody manages, and fails until that is settled.")
    logs.create_log_group(logGroupName="left-over")
    discover = "discover -type=aws_cloudwatch_log_group -detailed-exitcode -report=report.json"
    folder.run(f"terrane -chdir=stacks/shop {discover}", status=2)
    report = json.loads((folder.path / "stacks/shop/report.json").read_text())
    statuses = {each["id"]: each["status"] for each in report["objects"]}
    check((statuses["audit"], statuses["left-over"]) == ("managed", "unmanaged"), f"the report says {statuses}")


STORIES: dict[str, Callable[[Folder], None]] = {"log-groups": log_groups, "recovery": recovery, "estate": estate}


def main(terrane: str, *names: str) -> None:
    check(set(names) <= set(STORIES), f"the stories are {', '.join(STORIES)}")
    # Leave by way of the clean-up below.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    getLogger("werkzeug").setLevel(ERROR)
    emulator = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    emulator.start()
    try:
        url = f"http://127.0.0.1:{emulator.get_host_and_port()[1]}"
        os.environ |= {"AWS_ENDPOINT_URL": url, "AWS_DEFAULT_REGION": "us-east-1", "TF_IN_AUTOMATION": "1"}
        tell(f"The AWS emulator moto is at {url}, in a private network where nothing else can be reached.")
        with tempfile.TemporaryDirectory(prefix="terrane-demo-") as scratch:
            for name in names or STORIES:
                path = Path(scratch, name)
                shutil.copytree(EXAMPLES / name, path, ignore=shutil.ignore_patterns(".terra*", "*.tfstate*"))
                STORIES[name](Folder(path, terrane))
    finally:
        emulator.stop()
    tell("Done. The emulator is stopped, and the scratch folder is removed.")


if __name__ == "__main__":
    main(*sys.argv[1:])
