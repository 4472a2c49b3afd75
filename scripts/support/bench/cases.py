"""The work that is measured, and its goals."""

from collections.abc import Callable
from dataclasses import dataclass, field

from .distant_s3 import BACKEND, ESTATE

STEPS = {
    "plan": ["plan", "-out=saved.plan"],
    "apply": ["apply", "saved.plan"],
    "replan": ["plan", "-detailed-exitcode"],
    "rounds": ["apply", "-auto-approve"],
    "import-only": ["apply", "-import-only", "-auto-approve"],
    "validate": ["validate"],
    "show": ["show"],
    "output": ["output"],
    "state list": ["state", "list"],
    "check": ["estate", "check"],
    "check again": ["estate", "check"],
    "refactor": ["refactor"],
    "codify": ["codify"],
    "test": ["test"],
    "discover": ["discover"],
}
CYCLE = ("plan", "apply", "replan")
LOG_GROUPS = 200
GROWTH_GOAL = 12
LATENCY_GOAL = 1.1
PLANS_GOAL = 3
REFUSALS_GOAL = 0.1
# Megabytes with providers: over the peer that needs least, and for any work.
MEMORY_OVER_PEERS = 200
MOST_MEMORY = 3000

AWS = """
provider "aws" {
  region                  = "us-east-1"
  skip_metadata_api_check = true
}
"""
ONE_GROUP = AWS + 'resource "aws_cloudwatch_log_group" "app" { name_prefix = "app" }\n'
GROUP_IMPORTS = f"""{AWS}
resource "aws_cloudwatch_log_group" "all" {{
  count = {LOG_GROUPS}
  name  = "group-${{count.index}}"
}}
import {{
  for_each = [for index in range({LOG_GROUPS}) : index]
  to       = aws_cloudwatch_log_group.all[each.key]
  id       = "group-${{each.key}}"
}}
"""
# The provider keeps more of each call for this type than for a log group.
RULES = f"""{AWS}
resource "aws_vpc_security_group_ingress_rule" "all" {{
  count             = SIZE
  security_group_id = "sg-1"
  cidr_ipv4         = "10.0.0.0/8"
  ip_protocol       = "-1"
}}
"""
# range() stops at 1024.
KEYS = """
locals {
  keys = toset([for pair in setproduct(range(SIZE / 100), range(100)) : tostring(pair[0] * 100 + pair[1])])
}
"""
PORTS = """
resource "random_integer" "port" {
  for_each = local.keys
  min      = 0
  max      = 1000000
}
"""
IMPORT_EACH = """
import {
  for_each = local.keys
  to       = random_integer.port[each.key]
  id       = "${each.key},0,1000000"
}
"""
MODULES = """
module "unit" {
  source   = "./unit"
  for_each = local.keys
  key      = each.key
}
"""
UNIT = """
variable "key" {}
resource "null_resource" "a" { triggers = { on = var.key } }
resource "null_resource" "b" { triggers = { on = null_resource.a.id } }
resource "null_resource" "c" { triggers = { on = null_resource.b.id } }
output "id" { value = null_resource.c.id }
"""
SLOW_WRITES = """
resource "time_sleep" "all" {
  count           = SIZE
  create_duration = "100ms"
}
"""
SECOND_WRITES = SLOW_WRITES.replace("100ms", "1s")
SLOW_READS = """
data "external" "all" {
  count   = SIZE
  program = ["sh", "-c", "echo {}; exec sleep 0.1"]
}
"""
RENAMED = MODULES.replace("for_each = local.keys", "").replace("each.key", '"all"')
LARGE_UNIT = """
variable "key" {}
resource "null_resource" "a" {
  count    = 2500
  triggers = { on = count.index }
}
resource "null_resource" "b" {
  count    = 2500
  triggers = { on = null_resource.a[count.index].id }
}
"""
# The first 50 get a retention that the code and the state then forget, as if it had been set by hand.
DRIFTED = AWS + "".join(
    f'resource "aws_cloudwatch_log_group" "g{index}" {{\n  name_prefix = "g"\n  retention_in_days = {3653 if index < 50 else 7}\n}}\n'
    for index in range(500)
)
MOCKED = """
variable "name" {}
resource "aws_cloudwatch_log_group" "app" { name = var.name }
resource "aws_s3_bucket" "app" { bucket = var.name }
resource "aws_sqs_queue" "app" { name = aws_s3_bucket.app.bucket }
"""
MOCKED_RUN = """
run "rNUMBER" {
  command = COMMAND
  variables { name = "app-NUMBER" }
  assert {
    condition     = aws_sqs_queue.app.name == "app-NUMBER"
    error_message = "The queue has another name."
  }
}
"""
MOCKED_SUITE = 'mock_provider "aws" {}' + "".join(
    MOCKED_RUN.replace("NUMBER", str(index)).replace("COMMAND", "apply" if index % 2 else "plan") for index in range(10)
)


def counted(name: str, trigger: str) -> str:
    return f'resource "null_resource" "{name}" {{\n  count = SIZE\n  triggers = {{ on = {trigger} }}\n}}\n'


def slow_chain(length: int) -> str:
    link = 'resource "time_sleep" "s{}" {{\n  create_duration = "100ms"\n  depends_on = [{}]\n}}\n'
    return "".join(link.format(index, f"time_sleep.s{index - 1}" if index else "") for index in range(length))


def import_blocks(size: int) -> str:
    block = 'import {{\n  to = random_integer.port["{0}"]\n  id = "{0},0,1000000"\n}}\n'
    return KEYS + PORTS + "".join(map(block.format, range(size)))


FLAT = counted("a", "count.index")
PAIRS = FLAT + counted("b", "null_resource.a[count.index].id")
SPLATS = FLAT + counted("b", "element(null_resource.a[*].id, count.index)")
IMPORTS = PORTS + IMPORT_EACH
WHOLE_MAP = KEYS + "locals { all = { for key in local.keys : key => { name = key } } }\n"
TYPED_MAPS = WHOLE_MAP + MODULES.replace("each.key", "each.key\n  all      = local.all")
TYPED_UNIT = """
variable "all" { type = map(object({ name = string })) }
variable "key" {}
resource "terraform_data" "a" { input = var.all[var.key].name }
"""
SEARCHES = (
    WHOLE_MAP + 'output "found" { value = length([for key in local.keys : key if contains(keys(local.all), key)]) }'
)
LINK = "input = BEFORE[*].id"
# Known only once the block before has been applied.
LATE_COUNT = 'count = BEFORE[0].id == "" ? 0 : 1'
TWO_MODULES = """
module "first" { source = "./unit" }
module "second" {
  source     = "./unit"
  depends_on = [module.first]
}
"""


def blocks(size: int, argument: str = "", type_name: str = "terraform_data") -> str:
    """Each but the first has `argument`, in which BEFORE is the block before it. The built-in type leaves no provider's
    time to hide ours."""
    bodies = ["count = 1", *(argument.replace("BEFORE", f"{type_name}.r{index}") for index in range(size - 1))]
    return "".join(f'resource "{type_name}" "r{index}" {{\n  {body}\n}}\n' for index, body in enumerate(bodies))


def services(groups: int, parameters: int, topics: int) -> str:
    kinds = [
        ("aws_cloudwatch_log_group", groups, ""),
        ("aws_ssm_parameter", parameters, 'type = "String"\n  value = "v"'),
        ("aws_sns_topic", topics, ""),
    ]
    block = 'resource "{}" "all" {{\n  count = {}\n  name = "FOLDER-${{count.index}}"\n  {}\n}}\n'
    return AWS + "".join(block.format(*kind) for kind in kinds)


def aliased(aliases: int, groups: int) -> str:
    provider = AWS.replace("\n}", '\n  alias = "NAME"\n  default_tags {\n    tags = { Team = "NAME" }\n  }\n}')
    resource = 'resource "aws_cloudwatch_log_group" "NAME" {\n  provider = aws.NAME\n  name_prefix = "g"\n'
    text = f"{provider}{resource}  count = {groups}\n}}\n"
    return "".join(text.replace("NAME", f"team{index}") for index in range(aliases))


@dataclass(frozen=True)
class Distance:
    # Seconds for each call, and calls a second, by service.
    latencies: dict[str, float]
    limits: dict[str, int]


@dataclass(frozen=True)
class Case:
    title: str
    text: str
    size: int = 0
    steps: tuple[str, ...] = CYCLE
    # Run first, and not measured.
    warm_up: tuple[str, ...] = ()
    # Then, in a file, one text is put for another.
    edits: tuple[tuple[str, str, str], ...] = ()
    # For each step, the least ratio of the cheaper peer's CPU time to ours. Peers run only where there are some.
    ratios: tuple[float, ...] = ()
    # The same for wall time, on every step.
    wall_ratio: float = 1
    # The seconds that the provider's calls take at the default -parallelism.
    shortest: float | None = None
    # The case that does the same work on a local state.
    local: str | None = None
    megabytes: int | None = 100
    # The most wall seconds for each step.
    seconds: float | None = None
    # How many states of `size` objects the distant S3 holds for it.
    states: int = 0
    # How far the cloud is, once the warm-up is over.
    distance: Distance | None = None
    files: dict[str, str] = field(default_factory=lambda: {"unit/main.tf": UNIT})


def distant(title: str, text: str, distance: Distance, wall_ratio: float = 1) -> Case:
    return Case(
        title, text, 0, ("replan",), ("plan", "apply"), wall_ratio=wall_ratio, megabytes=None, distance=distance
    )


def sized(write: Callable[[int], str], steps: tuple[str, ...] = CYCLE, unit: str = UNIT) -> Callable[[int], Case]:
    return lambda size: Case("", write(size), size, steps, megabytes=None, files={"unit/main.tf": unit})


PLAN, ROUNDS = ("plan",), ("rounds",)
# The smaller size, and the work at any size.
GROWING: dict[str, tuple[int, Callable[[int], Case]]] = {
    "imports": (1000, sized(lambda _: KEYS + IMPORTS)),
    "import_blocks": (1000, sized(import_blocks)),
    "pairs": (1000, sized(lambda _: PAIRS)),
    "splats": (1000, sized(lambda _: SPLATS)),
    "modules": (1000, sized(lambda _: KEYS + MODULES)),
    "typed_maps": (500, sized(lambda _: TYPED_MAPS, unit=TYPED_UNIT)),
    "contains": (5000, sized(lambda _: SEARCHES)),
    "rounds": (10, sized(lambda size: blocks(size, LATE_COUNT, "null_resource"), ROUNDS)),
    "rounds_without_a_provider": (10, sized(lambda size: blocks(size, LATE_COUNT), ROUNDS)),
    "module_depends_on": (100, lambda size: sized(lambda _: TWO_MODULES, PLAN, blocks(size))(size)),
    "chain": (200, sized(lambda size: blocks(size, LINK), PLAN)),
}
# Known to grow faster than the goal: each round plans all blocks again, and nothing else takes time there.
NOT_LINEAR = {"rounds_without_a_provider"}
FAR = dict.fromkeys(("logs", "ssm", "sns"), 0.25)
CASES = {
    "distant_one_limit": distant(
        "600 objects at 250 ms, one service limited to 25 calls a second",
        services(80, 260, 260),
        Distance(FAR, {"logs": 25}),
        wall_ratio=4,
    ),
    "distant_all_limits": distant(
        "The same, limited to 10, 60 and 100 a second",
        services(80, 260, 260),
        Distance(FAR, {"logs": 10, "ssm": 60, "sns": 100}),
    ),
    "distant_one_slow": distant(
        "300 objects, one service at 1 s and two at 50 ms",
        services(100, 100, 100),
        Distance({"logs": 1, "ssm": 0.05, "sns": 0.05}, {}),
    ),
    "distant_near": distant(
        "300 objects of one service at 30 ms, limited to 100 a second",
        services(300, 0, 0),
        Distance({"logs": 0.03}, {"logs": 100}),
    ),
    "distant_strict": distant(
        "100 objects of one service at 100 ms, limited to 5 a second",
        services(100, 0, 0),
        Distance({"logs": 0.1}, {"logs": 5}),
    ),
    "distant_aliases": distant(
        "300 objects through six aliases of one account, at 250 ms, limited to 25 a second",
        aliased(6, 50),
        Distance(FAR, {"logs": 25}),
    ),
    "one_group": Case("One AWS log group", ONE_GROUP, steps=("plan",), warm_up=("plan",), ratios=(8,)),
    "group_imports": Case(f"{LOG_GROUPS} AWS imports", GROUP_IMPORTS, steps=("plan",), ratios=(5,)),
    "imports": Case("1,000 imports", KEYS + IMPORTS, 1000, ("plan",), ratios=(4,)),
    "flat": Case("3,000 instances", FLAT, 3000, ratios=(3, 3, 3)),
    "pairs": Case("1,000 pairs", PAIRS, 1000, ratios=(12, 20, 5)),
    "modules": Case("500 module instances", KEYS + MODULES, 500, ratios=(6, 4, 3)),
    "many_rules": Case(
        "10,000 new AWS ingress rules", RULES, 10000, ("plan",), ("validate",), ratios=(1,), megabytes=None
    ),
    "many_aliases": Case("Ten aliases of AWS", aliased(10, 100), 0, ("plan",), ("validate",), ratios=(1,)),
    "mocked": Case(
        "10 runs on a mock of AWS",
        MOCKED,
        steps=("test",),
        warm_up=("validate",),
        ratios=(10,),
        wall_ratio=10,
        files={"main.tftest.hcl": MOCKED_SUITE},
    ),
    "looking": Case(
        "One AWS log group",
        ONE_GROUP + 'output "arn" { value = aws_cloudwatch_log_group.app.arn }',
        steps=("validate", "show", "output", "state list"),
        warm_up=("plan", "apply"),
    ),
    "slow_writes": Case("500 creates of 100 ms", SLOW_WRITES, 500, ("apply",), ("plan",), shortest=5),
    "slow_chain": Case("50 creates of 100 ms in a chain", slow_chain(50), 0, ("apply",), ("plan",), shortest=5),
    "slow_reads": Case("500 reads of 100 ms", SLOW_READS, 500, ("plan",), shortest=5),
    "state_local": Case("500 creates of 1 s", SECOND_WRITES, 500, ("apply",), ("plan",), shortest=50),
    "state_remote": Case(
        "500 creates of 1 s, with S3 at 30 ms", SECOND_WRITES + BACKEND, 500, ("apply",), ("plan",), local="state_local"
    ),
    "estate": Case(
        "1,000 states of 200 objects, with S3 at 30 ms",
        "",
        200,
        ("check", "check again"),
        megabytes=300,
        seconds=15,
        states=1000,
        files={"terrane.estate.hcl": ESTATE},
    ),
    "refactor": Case(
        "A renamed module of 5,000 instances",
        RENAMED,
        steps=("plan", "refactor"),
        warm_up=("plan", "apply"),
        edits=(("main.tf", 'module "unit"', 'module "renamed"'),),
        megabytes=None,
        files={"unit/main.tf": LARGE_UNIT},
    ),
    "codify": Case(
        "500 AWS log groups, 50 drifted",
        DRIFTED,
        steps=("plan", "codify"),
        warm_up=("plan", "apply"),
        edits=(("main.tf", "= 3653", "= 7"), ("terraform.tfstate", ": 3653,", ": 7,")),
        megabytes=None,
    ),
    "discover": Case(
        "An account of 95 objects",
        services(30, 35, 30),
        steps=("discover",),
        # The emulator loads each service when it is first called.
        warm_up=("plan", "apply", "discover"),
        megabytes=None,
        seconds=16,
    ),
    "import_only": Case("50,000 imports", KEYS + IMPORTS, 50000, ("import-only",), megabytes=500),
} | {f"growth_{name}_{size}": work(size) for name, (small, work) in GROWING.items() for size in (small, 10 * small)}
