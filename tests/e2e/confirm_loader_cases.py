"""The loader's own cases, held against Terraform: it accepts the same ones, and blames no line that is not marked.

This tests the cases rather than the engine, so it runs only when named: tests/e2e/run confirm_loader_cases.py
"""

import re
from pathlib import Path

import pytest

from workspace import Workspace

CASES = Path(__file__).parents[2] / "crates/config/tests/loading"


def verdict(folder, case):
    """Whether Terraform refuses the case, the lines that it blames, and the lines that are marked."""
    ws, marked = Workspace(folder, "terraform"), set()
    parts = re.split(r"^--- (.*)\n", case, flags=re.M)
    for name, text in zip(["main.tf", *parts[1::2]], parts[::2], strict=True):
        ws.write(text, name)
        marked |= {(name, str(number)) for number, line in enumerate(text.splitlines(), 1) if line.endswith("# here")}
    ws.env = {f"TF_VAR_{name}": value for name, value in {"a": "[]", "b": "{}", "v": "child"}.items()}
    result = ws.run("init", code=None) if re.search('module "|null|"local', case) else None
    result = result if result and result.code else ws.run("plan", code=None)
    return result.code != 0, set(re.findall(r"^Error: .*\n\n  on (\S+) line (\d+)", result.stderr, re.M)), marked


@pytest.mark.parametrize("kind", ["accepted", "refused"])
def test_terraform_agrees_with_the_cases(tmp_path, kind):
    disagreements = []
    for number, case in enumerate((CASES / f"{kind}.txt").read_text().split("=== ")[1:]):
        title, files = case.split("\n", 1)
        refused, blamed, marked = verdict(tmp_path / str(number), files)
        if refused != (kind == "refused") or not blamed <= marked:
            disagreements.append(f"{title}: refused={refused}, blamed {sorted(blamed)}")
    assert not disagreements, "\n".join(disagreements)
