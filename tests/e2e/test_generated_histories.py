"""Generated histories of one configuration, under the engine and under Terraform.

Each step compares the plans, the exit codes and the states, and holds the order of the engine's operations against the
graph that Terraform would run. HISTORIES=100:400 tries those seeds instead of the usual few.
"""

import json
import os
import re
from collections import defaultdict

import pytest
from test_lifecycle import Twins, assert_same

from histories import History

# Some seeds run into the differences that docs/compatibility.md lists. The usual ones do not.
SEEDS = range(*map(int, os.environ["HISTORIES"].split(":"))) if "HISTORIES" in os.environ else [0, 3, 4, 102]
STEPS = 6


def required_order(twin):
    """For each operation of Terraform's saved plan, those that must have ended before it begins."""
    waits = defaultdict(set)
    graph = twin.ws.run("graph", "-type=apply", "-plan=saved.plan").stdout.replace('\\"', "'")
    for later, earlier in re.findall(r'"\[root\] (.*)" -> "\[root\] (.*)"', graph):
        waits[later].add(earlier)

    operations = {}
    for node in {*waits, *(node for nodes in waits.values() for node in nodes)}:
        if found := re.fullmatch(r"(\S*terraform_data\.\S+)( \(destroy.*\))?", node):
            operations[node] = found[1].replace("'", '"'), "delete" if found[2] else "write"
    # The events do not tell a deposed object from the current one, so two deletions at one address are left out.
    keys = list(operations.values())
    operations = {node: key for node, key in operations.items() if keys.count(key) == 1}

    def ancestors(node):
        seen, pending = set(), [node]
        while pending:
            found = waits[pending.pop()] - seen
            seen |= found
            pending += found
        return seen

    before = {key: {operations[n] for n in ancestors(node) if n in operations} for node, key in operations.items()}
    return {key: {other for other in others if not are_siblings(key[0], other[0])} for key, others in before.items()}


def are_siblings(*addresses):
    """Whether they lie in different instances of one module, which only Terraform makes wait for one another."""
    first, second = (re.match(r"(module\.\w+)(\[.*?\])?", address) for address in addresses)
    return first and second and first[1] == second[1] and first[2] != second[2]


def assert_in_order(stream, required):
    """No operation began before one that it must wait for had ended."""
    events = []
    for event in map(json.loads, stream.splitlines()):
        if event["type"] in ("apply_start", "apply_complete"):
            hook = event["hook"]
            events.append(
                (event["type"], (hook["resource"]["addr"], "delete" if hook["action"] == "delete" else "write"))
            )
    begun, ended = {operation for _, operation in events}, set()
    for kind, operation in events:
        if kind == "apply_complete":
            ended.add(operation)
        else:
            early = (required.get(operation, set()) & begun) - ended
            assert not early, f"{operation} began before the end of {sorted(early)}"
    return len(begun)


def take_step(twins, arguments):
    """Returns how many operations ran, or None if the two are known to part ways here."""
    ours, theirs = twins.both
    try:
        expected = theirs.plan(*arguments)
    except AssertionError as refusal:
        # Terraform's graph has cycles where a safe order exists.
        if "Cycle:" in str(refusal):
            return None
        ours.ws.init().run("plan", *arguments, code=1)
        return 0
    assert_same(ours.plan(*arguments), expected)
    required = required_order(theirs)
    expected = theirs.apply(code=None)
    if any("-target" in argument for argument in arguments) and any(" deposed " in address for address in expected):
        # Terraform leaves the old object of a replaced dependency behind, although its plan deletes it.
        return None
    ours.printed = ""
    assert_same(ours.apply("-json", "-parallelism=100", code=None), expected)
    assert ('"@level":"error"' in ours.printed) == ("Error:" in theirs.printed), ours.printed + theirs.printed
    return assert_in_order(ours.printed, required)


@pytest.mark.parametrize("seed", SEEDS)
def test_history_takes_the_same_course(ws, seed):
    history, twins, arguments = History(seed), Twins(ws), []
    for step in range(STEPS):
        for name, text in history.files().items():
            twins.write(text, name).write(text, f"steps/{step}/{name}")
        twins.theirs.printed = ""
        print(f"step {step}: plan", *arguments)
        operations = take_step(twins, arguments)
        print(f"  {operations} operations")
        if operations is None:
            break
        arguments = history.advance()
