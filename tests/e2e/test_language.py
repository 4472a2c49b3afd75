"""The configuration language: expressions, files and variables mean to the engine what they mean to Terraform."""

import json
import textwrap
from decimal import Decimal
from functools import cache
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from test_lifecycle import assert_same, blames, change_facts

from workspace import Workspace

SCOPE = """
locals {
  n        = 7
  word     = "pear"
  nothing  = null
  secret   = sensitive("quince")
  list     = tolist(["pear", "fig", "apple"])
  map      = tomap({ b = 2, a = 1, c = 3 })
  people   = [{ name = "ann", age = 41, pets = [] }, { name = "bo", age = 29, pets = ["cat", "hen"] }]
  template = "hello $${who}%%{ for i in items } $${i}%%{ endfor }"
}
variable "service" {
  type = object({
    name   = string
    port   = optional(number, "8080")
    note   = optional(string)
    public = optional(bool, true)
    limits = optional(object({ cpu = optional(number, 0.5), zones = optional(set(string), []) }), {})
  })
  default = { name = 1, public = null }
}
variable "services" {
  type    = map(object({ size = optional(number, 1), disk = optional(object({ gb = optional(number, 20) })) }))
  default = { bare = {}, full = { size = "3", disk = {} }, void = null }
}
variable "routes" {
  type    = set(object({ to = string, weight = optional(number, 10) }))
  default = [{ to = "b" }, { to = "a", weight = 9 }, { to = "b", weight = 10 }]
}
variable "anything" {
  type    = list(object({ v = any, extra = optional(any) }))
  default = [{ v = 1 }, { v = "x" }]
}
variable "pair" {
  type    = tuple([string, map(any)])
  default = [true, { a = 1, b = "x" }]
}
variable "trimmed" {
  type    = object({ kept = list(bool) })
  default = { kept = ["true"], dropped = 1 }
}
variable "unset" {
  type    = map(list(number))
  default = null
}
variable "passing" {
  default   = "brief"
  ephemeral = true
}
"""
UNKNOWNS = """
resource "terraform_data" "later" {
  input = { text = "a", number = 1, bool = true, list = tolist(["a"]), map = tomap({ a = "b" }) }
}
locals {
  later        = terraform_data.later.output.text
  later_number = terraform_data.later.output.number
  later_bool   = terraform_data.later.output.bool
  later_list   = terraform_data.later.output.list
  later_map    = terraform_data.later.output.map
  later_any    = jsondecode(local.later)
}
"""
FILES = {
    "note.txt": "pêche\r\nno final newline".encode(),
    "blob": bytes(range(256)),
    ".hidden.txt": b"",
    "deep/a.txt": b"",
    "deep/er/b.txt": b"",
    "list.tftpl": b'${upper(title)} "\\n"\n%{ for i, item in items ~}\n  ${i + 1}. ${item}\n%{ endfor ~}\n$${end}\n',
    "value.tftpl": b"${v}",
}


@cache
def sealed_files():
    key = rsa.generate_private_key(65537, 2048)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    return {"key.pem": key.private_bytes(*form), "sealed": key.public_key().encrypt(b"pear", padding.PKCS1v15())}


def put(ws, files):
    """Writes the bytes as they are, where `write` would tidy the white space."""
    for name, content in files.items():
        (ws.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (ws.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return ws


def groups(path, kind):
    """The expressions under each heading of one kind, as test parameters."""
    found = {}
    for line in path.read_text().split("\n"):
        if line.startswith("# "):
            expressions = found.setdefault(tuple(line[2:].split(": ", 1)), [])
        elif line and not line.startswith("//"):
            expressions.append(line.translate(str.maketrans("⏎⇥␍", "\n\t\r")))
    return [
        pytest.param(group, id=title.split(",")[0].replace(" ", "_"))
        for (k, title), group in found.items()
        if k == kind
    ]


def twin_of(ws):
    return Workspace(ws.folder.with_name("twin"), "terraform", ws.env)


def prepare(ws, scope):
    put(ws, {f"files/{name}": content for name, content in (FILES | sealed_files()).items()})
    return ws.write(scope, "scope.tf").init()


def typed_outputs(ws):
    return json.loads(ws.run("output", "-json").stdout, parse_float=lambda text: Decimal(text))


def values(ws, expressions):
    # The tuple keeps a null result, and its type, from vanishing from the outputs.
    put(ws, {"main.tf": "".join(f'output "e{i}" {{\n  value = [{e}\n]\n}}\n' for i, e in enumerate(expressions))})
    (ws.folder / "terraform.tfstate").unlink(missing_ok=True)
    ws.apply()
    outputs = typed_outputs(ws)
    return [{key: outputs[f"e{i}"][key] for key in ("value", "type")} for i in range(len(expressions))]


def planned(ws, expressions):
    blocks = (f'resource "terraform_data" "e{i}" {{\n  input = [{e}\n]\n}}\n' for i, e in enumerate(expressions))
    changes = put(ws, {"main.tf": "".join(blocks)}).changes()
    return [change_facts(changes[f"terraform_data.e{i}"]) for i in range(len(expressions))]


def compare(evaluate, ws, scope, expressions):
    expected = evaluate(prepare(twin_of(ws), scope), expressions)
    prepare(ws, scope)

    def alone(expression):
        try:
            return evaluate(ws, [expression])[0]
        except AssertionError as error:
            return str(error)

    try:
        found = evaluate(ws, expressions)
    except AssertionError:
        # One expression that the engine refuses must not hide what it makes of the others.
        found = list(map(alone, expressions))
        assert found != expected, "each expression is right alone, but they fail together"
    mismatches = [
        f"{expression}\n    engine:    {ours}\n    terraform: {theirs}"
        for expression, ours, theirs in zip(expressions, found, expected, strict=True)
        if ours != theirs
    ]
    assert not mismatches, f"{len(mismatches)} of {len(expressions)} differ:\n" + "\n".join(mismatches)


def check_values(ws, expressions):
    compare(values, ws, SCOPE, expressions)


def check_plans(ws, expressions):
    compare(planned, ws, SCOPE + UNKNOWNS, expressions)


def check_errors(ws, expressions):
    def plan(side, expression):
        return put(side, {"main.tf": f"locals {{\n  ok = 1\n  e = {expression}\n}}\n"}).run("plan", code=None)

    def refuses(side, expression):
        result = plan(side, expression)
        return result.code == 1 and blames(result, "main.tf", 3)

    for side in (twin_of(ws), ws):
        assert plan(prepare(side, SCOPE + UNKNOWNS), "local.ok").code == 0
        missed = [expression for expression in expressions if not refuses(side, expression)]
        assert not missed, f"{side.program} did not refuse these, pointing to their line:\n" + "\n".join(missed)


EXPRESSIONS = Path(__file__).with_name("expressions.txt")


@pytest.mark.parametrize("expressions", groups(EXPRESSIONS, "value"))
def test_expressions_give_the_same_value_and_type(ws, expressions):
    check_values(ws, expressions)


@pytest.mark.parametrize("expressions", groups(EXPRESSIONS, "plan"))
def test_plans_show_the_same_parts_as_unknown_or_sensitive(ws, expressions):
    check_plans(ws, expressions)


@pytest.mark.parametrize("expressions", groups(EXPRESSIONS, "error"))
def test_wrong_expressions_are_refused_at_their_line(ws, expressions):
    check_errors(ws, expressions)


# Files and variables


def same_outputs(ws, files, *arguments):
    """Applies the files with both programs; returns the outputs, on which they must agree."""
    twin = twin_of(ws)
    for side in (twin, ws):
        put(side, files).init().apply(*arguments)
    assert_same(typed_outputs(ws), typed_outputs(twin))
    return ws.outputs()


SAMPLE = '# remark\nlocals {\n  a = [\n    1, // one\n  ]\n}\noutput "o" {\n  value = <<-END\n    ${local.a[0]}\n    END\n}\n'
SHAPES = {
    "byte_order_mark": "\ufeff" + SAMPLE,
    "crlf": SAMPLE.replace("\n", "\r\n"),
    "no_final_newline": SAMPLE.rstrip(),
    "final_comment": SAMPLE + "/* two\nlines */ # unended",
    "tabs": SAMPLE.replace("  ", "\t").replace(" = ", "\t=\t"),
    "bare_labels": SAMPLE.replace('"o"', "o"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_file_is_read_whatever_editor_wrote_it(ws, shape):
    assert same_outputs(ws, {"main.tf": SHAPES[shape]})["o"].strip() == "1"


def test_only_configuration_files_of_the_folder_itself_are_read(ws):
    ignored = dict.fromkeys([".hidden.tf", "main.tf~", "#main.tf#", "main.tf.bak", "below/main.tf"], "not { valid")
    assert same_outputs(ws, ignored | {"main.tf": SAMPLE, "empty.tf": ""})


def test_json_syntax_mixes_with_native_syntax(ws):
    config = {
        "//": "a remark",
        "variable": {"sizes": {"type": "map(number)", "default": {"s": "1"}}, "raw": {"default": "${not.read}"}},
        "locals": [{"keyed": {"${local.native}": [1.5, None, "${1 + 1}", "n=${1 + 1}"], "//": "data here"}}],
        "resource": {
            "terraform_data": {
                "a": {"//": "a remark", "for_each": "${var.sizes}", "input": "${each.value}"},
                "b": {"depends_on": ["terraform_data.a"], "lifecycle": {"ignore_changes": ["input"]}},
            }
        },
        "output": {"o": {"value": ["${local.keyed}", "${var.raw}", '${terraform_data.a["s"].output}', 10**30]}},
    }
    outputs = same_outputs(ws, {"main.tf.json": json.dumps(config), "native.tf": 'locals { native = "key" }'})
    assert outputs["o"][1:] == ["${not.read}", 1, 10**30]


def test_override_files_merge_by_argument_in_the_order_of_their_names(ws):
    files = {
        "main.tf": """
            variable "v" { default = "5" }
            locals {
              kept    = "main"
              changed = "main"
            }
            resource "terraform_data" "a" {
              input            = "main"
              triggers_replace = "main"
            }
            output "o" { value = "main" }
        """,
        "a_override.tf": 'variable "v" { type = number }\nlocals { changed = "a" }\n',
        "b_override.tf.json": json.dumps({"resource": {"terraform_data": {"a": {"input": "b"}}}}),
        "override.tf": """
            locals { changed = "last" }
            output "o" {
              value = [var.v, local.kept, local.changed, terraform_data.a.input, terraform_data.a.triggers_replace]
            }
        """,
    }
    assert same_outputs(ws, files) == {"o": [5, "main", "last", "b", "main"]}


def test_later_sources_of_variables_win(ws):
    # Source n sets variables n and above, so variable n ends up with source n if the order is right.
    def native(n):
        return "".join(f'v{i} = "{n}"\n' for i in range(n, 9))

    def as_json(n):
        return json.dumps({f"v{i}": str(n) for i in range(n, 9)})

    ws.env = {f"TF_VAR_v{i}": "1" for i in range(1, 9)}
    files = {
        "main.tf": "".join(
            f'variable "v{i}" {{ default = "0" }}\noutput "v{i}" {{ value = var.v{i} }}\n' for i in range(9)
        ),
        "terraform.tfvars": native(2),
        "terraform.tfvars.json": as_json(3),
        "a.auto.tfvars.json": as_json(4),
        "b.auto.tfvars": native(5),
        "first.tfvars": native(6),
        "last.tfvars.json": as_json(8),
        "unnamed.tfvars": native(0),
    }
    arguments = ["-var-file=first.tfvars", "-var", "v7=7", "-var=v8=7", "-var-file", "last.tfvars.json"]
    assert same_outputs(ws, files, *arguments) == {f"v{i}": str(i) for i in range(9)}


def test_variable_text_is_parsed_according_to_the_declared_type(ws):
    declared = {
        "untyped": "",
        "text": "type = string",
        "amount": "type = number",
        "any": "type = any",
        "names": "type = set(string)",
        "shape": "type = object({ a = number, b = optional(bool, true) })",
        "firm": 'default = "fallback"\nnullable = false',
        "loose": 'default = "fallback"',
    }
    blocks = (f'variable "{v}" {{\n{body}\n}}\noutput "{v}" {{ value = [var.{v}] }}\n' for v, body in declared.items())
    ws.env = {"TF_VAR_names": '["b", 1, "b"]', "TF_VAR_untyped": "[1]", "TF_VAR_undeclared": "ignored"}
    files = {"main.tf": "".join(blocks), "terraform.tfvars": "firm = null\nloose = null\nundeclared = 1\n"}
    outputs = same_outputs(ws, files, '-var=text="a"=b', "-var=amount=1.50", "-var=any=[1]", '-var=shape={a="2"}')
    assert (outputs["untyped"], outputs["any"], outputs["firm"]) == (["[1]"], [[1]], ["fallback"])


def test_missing_mistyped_and_undeclared_variables_are_refused_by_name(ws):
    ws.write('variable "crates" { type = number }').init().run("plan", "-var=crates=1")
    ws.run("plan", code=1).says("crates")
    ws.run("plan", "-var=crates=many", code=1).says("crates")
    ws.run("plan", "-var=crates=1", "-var=barrels=1", code=1).says("barrels")
    assert blames(
        ws.write("# remark\ncrates = max(1, 2)\n", "terraform.tfvars").run("plan", code=1), "terraform.tfvars", 2
    )


# Commands that only read the configuration

MESSY = """\
variable   size{
type="string"
      default="${"s"}"
}
variable "names" { type = list }


locals {
a=1 # first
longer_name    =   [1,2 ,  3]   // second
\tmap={x=1,"y":-2}

  after_gap = local.a>0?-local.a:( 2*3 )
  nested = {
  k = [
  { a = 1 },
        {
    bb = !true
    c = max( [1,2] ... )
  }]
  other_key=[for k,v in local.map:"${ k }=${v}" if v!=1]
  }
    text = <<-END
       left   ${ local.a }  alone
    END
  /* block
       comment */
  wrapped = "${local.nested.k [ * ] . a}"
  call = merge(local.map,{
  z = "%{ if true ~} x %{ endif }"
  })
}
resource "terraform_data"    "a"   {
    lifecycle   {   ignore_changes=[ input ]  }
}
"""


def test_fmt_lays_files_out_as_terraform_does(ws):
    files = {"main.tf": MESSY, "a.tfvars": "a=1\nlong  =  2\n", "tidy.tf": "locals {}\n", "below/main.tf": MESSY}
    twin = put(twin_of(ws), files)
    assert put(ws, files).run("fmt", "-check", code=3).stdout.split() == ["a.tfvars", "main.tf"]
    assert ws.run("fmt", "-", stdin=MESSY).stdout == twin.run("fmt", "-", stdin=MESSY).stdout
    for arguments in (["fmt"], ["fmt", "-recursive"]):
        assert ws.run(*arguments).stdout == twin.run(*arguments).stdout
        for name in files:
            assert (ws.folder / name).read_text() == (twin.folder / name).read_text()
    ws.run("fmt", "-check", "-recursive")


def test_fmt_leaves_a_broken_file_alone(ws):
    broken = "locals {\na=1\nb=[1 2]\n}\n"
    assert blames(ws.write(broken).run("fmt", code=2), "main.tf", 3)
    assert (ws.folder / "main.tf").read_text() == broken


def test_validate_reports_every_error_with_its_place_as_json(ws):
    def report(side, text, code):
        found = json.loads(side.write(text).run("validate", "-json", code=code).stdout)
        places = [(d["severity"], d["range"]["filename"], d["range"]["start"]["line"]) for d in found["diagnostics"]]
        assert all(d["summary"] for d in found["diagnostics"])
        return found["valid"], found["error_count"], found["warning_count"], sorted(places)

    sound = 'variable "unset" { type = string }\noutput "o" { value = upper(var.unset) }\n'
    wrong = sound + textwrap.dedent("""
        resource "terraform_data" "a" { colour = "red" }
        resource "terraform_data" "b" { input = var.unset.length }
        output "p" { value = lower("a", "b") }
    """)
    twin = twin_of(ws).write(sound).init()
    assert report(ws.write(sound).init(), sound, 0) == report(twin, sound, 0) == (True, 0, 0, [])
    assert report(ws, wrong, 1) == report(twin, wrong, 1)


def test_console_prints_values_from_configuration_and_state(ws):
    twin = twin_of(ws)
    for side in (twin, ws):
        side.write(SCOPE + 'resource "terraform_data" "a" { input = 3 }').init().apply()
    for line in [
        "terraform_data.a.output * local.n",
        "[local.word, local.list, local.map, toset([1]), {}, null, tostring(null)]",
        "var.service",
        '{ text = "two\\nlines", shut = local.secret }',
        "type(var.services)",
    ]:
        assert ws.run("console", stdin=line + "\n").stdout == twin.run("console", stdin=line + "\n").stdout
    ws.run("console", stdin="local.absent\n", code=1).says("absent")
