"""Measures terrane beside Terraform and OpenTofu, prints tables in Markdown, and fails if a goal is not met."""

import argparse
import contextlib
import dataclasses
import json
import sys
from pathlib import Path

from far_cloud import FarCloud  # type: ignore[import-not-found]

from . import distant_s3
from .cases import CASES
from .measure import PEERS, QUIET_PEERS, Sample, run
from .report import Report

PROGRAMS = "terrane", *PEERS, *QUIET_PEERS


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"the start of a name (default: all): {', '.join(CASES)}")
    parser.add_argument("--runs", type=int, default=3, help="how often to run each (default: 3)")
    parser.add_argument("--program", action="append", choices=PROGRAMS, help="-quiet has providers' logs off")
    parser.add_argument("--samples", type=Path, help="a file to add the samples to; those it holds are reported too")
    parser.add_argument("--chart", type=Path, help="an SVG file to write")
    chosen = parser.parse_args()
    for start in chosen.cases:
        if not any(name.startswith(start) for name in CASES):
            parser.error(f"there is no case {start!r}")
    return chosen


def main() -> bool:
    chosen = options()
    earlier = chosen.samples.read_text().splitlines() if chosen.samples and chosen.samples.exists() else []
    samples = [Sample(**json.loads(line)) for line in earlier]
    distant_s3.start()
    cloud = FarCloud()
    work = [
        (program, name)
        for name, case in CASES.items()
        for program in chosen.program or PROGRAMS
        if name.startswith(tuple(chosen.cases or [""]))
        and (case.ratios or program == "terrane" or (case.distance and program in PEERS))
    ]
    # Programs take turns, so that a busy spell of the machine hits them all.
    for program, name in work * chosen.runs:
        # The emulator prints what it lacks.
        with contextlib.redirect_stdout(sys.stderr):
            taken = list(run(program, name, cloud))
        for sample in taken:
            print(f"{name} {sample.step}, {program}: {sample.cpu:.2f} s CPU, {sample.wall:.2f} s", file=sys.stderr)
            samples.append(sample)
            if chosen.samples:
                with chosen.samples.open("a") as file:
                    print(json.dumps(dataclasses.asdict(sample)), file=file)
    report = Report(samples)
    print(report.tables())
    if chosen.chart:
        chosen.chart.write_text(report.chart())
    return not report.shortfalls


sys.exit(0 if main() else 1)
