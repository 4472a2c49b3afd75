"""Running one case with one program."""

import contextlib
import ctypes
import itertools
import os
import resource
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from far_cloud import FarCloud  # type: ignore[import-not-found]

from . import distant_s3
from .cases import CASES, GROUP_IMPORTS, LOG_GROUPS, STEPS

PR_SET_CHILD_SUBREAPER = 36
SAMPLING_SECONDS = 0.01
# What terrane sets for its providers by itself.
LOGS_OFF = {
    f"TF_LOG_{name}": "off"
    for name in ("SDK", "SDK_PROTO", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "SDK_MUX")
    + ("PROVIDER_AWS", "PROVIDER_NULL", "PROVIDER_RANDOM")
}
PEERS = "terraform", "tofu"
QUIET_PEERS = "terraform-quiet", "tofu-quiet"


@dataclass(frozen=True)
class Sample:
    program: str
    case: str
    step: str
    # Seconds, with the providers'.
    cpu: float
    wall: float
    # Peak resident megabytes: of the program, and of it and its providers together.
    own_memory: float
    all_memory: float
    # Seconds, without the providers'.
    own_cpu: float = 0
    # Calls that limited services refused, over those that they served.
    refused: float = 0


def peak_megabytes(pid: str) -> float:
    with contextlib.suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                return int(line.split()[1]) * 1024 / 1e6
    return 0


def children_of(pid: int) -> list[str]:
    with contextlib.suppress(OSError):
        return [child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]
    return []


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_of(pid: int) -> float:
    """Of a process alone, which may have ended but must not have been waited for."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def watch(command: list[str], folder: Path, env: dict[str, str]) -> tuple[float, float, float, float, float]:
    # Providers that a program leaves behind become our children, so that their time counts too.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    cpu, began, own, providers = cpu_of_children(), time.monotonic(), 0.0, 0.0
    process = subprocess.Popen(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    with open(os.pidfd_open(process.pid)) as ended:
        for tick in itertools.count():
            own = max(own, peak_megabytes(str(process.pid)))
            # Finding the providers takes CPU time that the program may need.
            if tick % 10 == 0:
                providers = max(providers, sum(map(peak_megabytes, filter(is_provider, children_of(process.pid)))))
            if select.select([ended], [], [], SAMPLING_SECONDS)[0]:
                break
    wall, own_cpu = time.monotonic() - began, cpu_of(process.pid)
    if process.wait() != 0:
        sys.exit(f"`{' '.join(command)}` exited with {process.returncode}")
    with contextlib.suppress(ChildProcessError):
        while os.wait():
            pass
    return cpu_of_children() - cpu, wall, own, own + providers, own_cpu


def is_provider(pid: str) -> bool:
    """A child that has not yet begun its own program shows the name and the memory of its parent."""
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/comm").read_text().startswith("terraform-prov")
    return False


def run(program: str, name: str, cloud: FarCloud) -> Iterator[Sample]:
    case = CASES[name]
    cloud.reset()
    for index in range(LOG_GROUPS if case.text == GROUP_IMPORTS else 0):
        cloud.add_log_group(f"group-{index}")
    executable = os.environ["TERRANE"] if program == "terrane" else program.removesuffix("-quiet")
    env = os.environ | {"TF_CLI_ARGS": "-no-color"} | (LOGS_OFF if program in QUIET_PEERS else {})
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        main = case.text.replace("SIZE", str(case.size)).replace("FOLDER", folder.name)
        for path, text in (case.files | {"main.tf": main}).items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(text)
        if case.states:
            distant_s3.add_states(case.states, case.size)
            env |= {"XDG_CACHE_HOME": str(folder / "cache")}
        # The objects of a distant cloud are made quickly, and its answers remembered, before it is timed.
        for arguments in [["init"], *(STEPS[step] for step in case.warm_up)]:
            watch([os.environ["TERRANE"] if case.distance else executable, *arguments], folder, env)
        if case.distance:
            cloud.recede({}, {})
            watch([os.environ["TERRANE"], "plan"], folder, env)
            watch([executable, "init"], folder, env)
            cloud.recede(case.distance.latencies, case.distance.limits)
            del env["AWS_MAX_ATTEMPTS"]
        for path, old, new in case.edits:
            text = (folder / path).read_text()
            if old not in text:
                sys.exit(f"{path} of {name} has no `{old}`")
            (folder / path).write_text(text.replace(old, new))
            watch([executable, "init"], folder, env)
        for step in case.steps:
            figures = watch([executable, *STEPS[step]], folder, env)
            served = sum(cloud.served[service] for service in case.distance.limits) if case.distance else 0
            yield Sample(program, name, step, *figures, refused=cloud.refused.total() / served if served else 0)
