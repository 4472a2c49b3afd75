"""Generated expressions, planned by the engine and by Terraform.

The two must refuse the same ones, and give the others the same value, type, unknown parts and sensitive parts.
EXPRESSIONS=100:140 tries those seeds instead of the usual one. About one seed in thirty meets a known difference:
Terraform refuses a conditional between `tolist([])` and a tuple whose elements need converting, and the engine does not.
"""

import json
import os

import pytest
from test_language import SCOPE, UNKNOWNS, check_values, prepare, put, twin_of
from test_lifecycle import change_facts

from expressions import generate, texts

SEEDS = range(*map(int, os.environ.get("EXPRESSIONS", "0:1").split(":")))
# The resource shows what is unknown or sensitive, and the output shows the type.
BLOCKS = """\
locals {{ e{index} = [{expression}] }}
resource "terraform_data" "e{index}" {{ input = local.e{index} }}
output "e{index}" {{
  value     = local.e{index}
  sensitive = true
}}
"""


def outcomes(ws, expressions):
    """What a plan makes of each expression. One that is refused is left out of the next try."""
    prepare(ws, SCOPE + UNKNOWNS)
    left = list(range(len(expressions)))
    while True:
        put(ws, {"main.tf": "".join(BLOCKS.format(index=index, expression=expressions[index]) for index in left)})
        result = ws.run("plan", "-json", "-out=plan", code=None)
        if result.code == 0:
            break
        diagnostics = [json.loads(line).get("diagnostic") for line in result.stdout.split("\n") if line]
        lines = [error["range"]["start"]["line"] for error in diagnostics if error and error["severity"] == "error"]
        refused = {left[(line - 1) // BLOCKS.count("\n")] for line in lines}
        assert refused, result.stdout[-2000:] + result.stderr[-2000:]
        left = [index for index in left if index not in refused]
    plan = json.loads(ws.run("show", "-json", "plan").stdout, parse_float=str)
    changes = {entry["name"]: change_facts(entry["change"]) for entry in plan["resource_changes"]}
    outputs = plan["planned_values"]["outputs"]
    names = (f"e{index}" for index in range(len(expressions)))
    return [changes[name] | {"type": outputs[name].get("type")} if name in changes else "refused" for name in names]


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_expressions_have_the_same_outcome(ws, seed):
    expressions = generate(seed, 300)
    expected = outcomes(twin_of(ws), expressions)
    assert 60 < expected.count("refused") < 180
    mismatches = [
        f"{expression}\n    engine:    {ours}\n    terraform: {theirs}"
        for expression, ours, theirs in zip(expressions, outcomes(ws, expressions), expected, strict=True)
        if ours != theirs
    ]
    assert not mismatches, "\n".join(mismatches)


@pytest.mark.parametrize("seed", SEEDS)
def test_gzip_and_yaml_have_the_same_bytes(ws, seed):
    short, long = [*texts(seed, 20, 30), *texts(seed, 20, 2000)], texts(seed, 3, 200_000)
    documents = [f"yamlencode([{text}, {{ a = {{ ({text}) = [{text}] }} }}])" for text in short]
    check_values(ws, documents + [f"md5(base64gzip({text}))" for text in [*short, *long]])
