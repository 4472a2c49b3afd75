"""A seeded generator of successive configurations: resources in and around a module, edited at random."""

import json
import random
from dataclasses import dataclass, field

REPETITIONS = ["", "", "", "count = 0", "count = 1", "count = 2", "for_each = { x = 1 }", "for_each = { x = 1, y = 2 }"]
LINKS = ["input", "input", "local", "triggers_replace", "triggers_replace", "depends_on", "replace_triggered_by"]
FAILURES = {
    "create": 'provisioner "local-exec" { command = "false" }',
    "destroy": 'provisioner "local-exec" {\nwhen = destroy\ncommand = "false"\n}',
}
POSTCONDITION = 'postcondition {\ncondition = self.id == ""\nerror_message = "never"\n}'


@dataclass(eq=False)
class Block:
    name: str
    # A block refers only to blocks of lower rank. Those with a rank from 1 to 2 stand in the module.
    rank: float
    is_data: bool = False
    repetition: str = ""
    value: int = 0
    trigger: int = 0
    links: dict = field(default_factory=dict)
    settings: set = field(default_factory=set)
    failure: str = ""
    sensitive: bool = False

    @property
    def inside(self):
        return 1 <= self.rank < 2

    @property
    def address(self):
        return f"data.external.{self.name}" if self.is_data else f"terraform_data.{self.name}"

    def read(self, attribute):
        attribute = "result" if self.is_data else attribute
        if self.repetition:
            return f"[for each in {self.address} : each.{attribute}]"
        return f"{self.address}.{attribute}"


class History:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.with_data = self.random.random() < 0.25
        self.ignore_changes = "ignore_changes = " + self.random.choice(["[input]", "[input[0]]", "all"])
        self.blocks, self.names, self.refactorings = [], 0, []
        self.call, self.call_repetition, self.call_waits = "m", self.random.choice(REPETITIONS), False
        for _ in range(self.random.randint(3, 7)):
            self.add()

    def advance(self):
        """Edits the configuration, and returns the arguments to plan it with."""
        self.refactorings = []
        for block in self.blocks:
            block.failure = ""
            block.settings -= {"prevent_destroy = true"}
        edits = [self.add, self.drop, self.rename, self.repeat, self.relink, self.rerank, self.configure, self.fail]
        edits += [self.change_call, self.conceal, self.update, self.update, self.replace, self.replace, self.replace]
        for edit in self.random.choices(edits, k=self.random.randint(1, 4)):
            edit()
        target = self.random.choice([self.absolute(self.pick()), f"module.{self.call}"])
        options = [["-destroy"], ["-refresh-only"], ["-refresh=false"], [f"-target={target}"]]
        options += [["-destroy", f"-target={target}"], [f"-replace={self.absolute(self.pick())}"]]
        return self.random.choice(options) if self.random.random() < 0.25 else []

    def pick(self):
        return self.random.choice([block for block in self.blocks if not block.is_data])

    def fresh_name(self):
        self.names += 1
        return f"r{self.names}"

    def absolute(self, block):
        return f"module.{self.call}.{block.address}" if block.inside else block.address

    def add(self):
        block = Block(self.fresh_name(), self.random.uniform(0, 3), repetition=self.random.choice(REPETITIONS))
        block.is_data = bool(self.with_data and self.blocks and self.random.random() < 0.3)
        if self.random.random() < 0.3:
            block.settings.add("create_before_destroy = true")
        for other in self.random.sample(self.blocks, min(len(self.blocks), self.random.randint(1, 3))):
            self.link(block, other)
        self.blocks.append(block)

    def link(self, *pair):
        earlier, later = sorted(pair, key=lambda block: block.rank)
        later.links[earlier] = self.random.choice(LINKS), self.random.choice(["id", "output"])

    def drop(self):
        block = self.pick()
        if sum(not other.is_data for other in self.blocks) > 1:
            self.blocks.remove(block)
            if self.random.random() < 0.25:
                self.refactorings.append(
                    f"removed {{\nfrom = {self.absolute(block)}\nlifecycle {{ destroy = false }}\n}}"
                )

    def rename(self):
        block = self.pick()
        old, was_inside = self.absolute(block), block.inside
        block.name = self.fresh_name()
        if self.random.random() < 0.4:
            block.rank = self.random.uniform(0, 3)
        if not self.call_repetition or not (was_inside or block.inside):
            self.refactorings.append(f"moved {{\nfrom = {old}\nto = {self.absolute(block)}\n}}")

    def repeat(self):
        self.random.choice(self.blocks).repetition = self.random.choice(REPETITIONS)

    def relink(self):
        block = self.random.choice(self.blocks)
        block.links = {}
        self.link(block, self.random.choice(self.blocks))

    def rerank(self):
        """May turn dependencies round, without moving the block into the module or out of it."""
        block = self.random.choice(self.blocks)
        block.rank = self.random.random() + (1 if block.inside else self.random.choice([0, 2]))
        for other in self.blocks:
            if block in other.links or other in block.links:
                self.link(block, other)

    def configure(self):
        settings = ["create_before_destroy = true"] * 4 + [self.ignore_changes, "prevent_destroy = true"]
        self.pick().settings ^= {self.random.choice(settings)}

    def fail(self):
        block = self.pick()
        block.failure = self.random.choice(["create", "create", "destroy", "postcondition"])
        block.trigger += 1

    def change_call(self):
        choice = self.random.choice(["repeat", "rename", "wait"])
        if choice == "repeat":
            self.call_repetition = self.random.choice(REPETITIONS)
        elif choice == "wait":
            self.call_waits = not self.call_waits
        elif not self.refactorings:
            old, self.call = self.call, self.fresh_name()
            self.refactorings.append(f"moved {{\nfrom = module.{old}\nto = module.{self.call}\n}}")

    def update(self):
        self.random.choice(self.blocks).value += 1

    def conceal(self):
        self.pick().sensitive ^= True

    def replace(self):
        self.pick().trigger += 1

    def files(self):
        """The text of the configuration, by file name."""
        root, child, arguments = [*self.refactorings], [], {}
        for block in self.blocks:
            uses = {link: [] for link in LINKS}
            for other, (link, attribute) in block.links.items():
                if other not in self.blocks or other.rank >= block.rank:
                    continue
                name, expression = f"{other.name}_{attribute}", other.read(attribute)
                if other.inside == block.inside:
                    # Terraform fails on a trigger that has no instances.
                    cannot_trigger = other.is_data or block.is_data or other.repetition == "count = 0"
                    if link == "replace_triggered_by" and cannot_trigger:
                        link = "depends_on"
                    if link in ("depends_on", "replace_triggered_by"):
                        expression = other.address
                elif link == "depends_on" and other.inside:
                    expression = f"module.{self.call}"
                else:
                    link = "input" if link in ("depends_on", "replace_triggered_by") else link
                    expression = self.cross(other, name, expression, child, arguments)
                if link == "local":
                    (child if block.inside else root).append(f"locals {{ {block.name}_{name} = {expression} }}")
                    link, expression = "input", f"local.{block.name}_{name}"
                uses[link].append(expression)
            (child if block.inside else root).append(render(block, uses))
            if block.rank >= 2.5:
                root.append(braced(f'output "{block.name}"', [f"value = {block.read('output')}", "sensitive = true"]))
        waits = [block.address for block in self.blocks if self.call_waits and block.rank < 1]
        lines = [self.call_repetition, listed("depends_on", waits), *(f"{k} = {v}" for k, v in arguments.items())]
        root.append(braced(f'module "{self.call}"', ['source = "./child"', *lines]))
        if self.with_data:
            root.append('provider "external" {}')
        return {"main.tf": "\n".join(root) + "\n", "child/main.tf": "\n".join(dict.fromkeys(child)) + "\n"}

    def cross(self, other, name, expression, child, arguments):
        """Carries a value over the module's edge, and returns what to write on the far side."""
        if not other.inside:
            arguments[name] = expression
            child.append(f'variable "{name}" {{}}')
            return f"var.{name}"
        child.append(f'output "{name}" {{ value = {expression} }}')
        if self.call_repetition:
            return f"[for each in module.{self.call} : each.{name}]"
        return f"module.{self.call}.{name}"


def listed(name, items):
    return f"{name} = [{', '.join(map(str, items))}]" if items else ""


def braced(header, lines):
    return header + " {\n" + "".join(f"  {line}\n" for line in lines if line) + "}"


def render(block, uses):
    lines = [block.repetition, listed("depends_on", uses["depends_on"])]
    if block.is_data:
        values = ", ".join([json.dumps(block.value), *uses["input"], *uses["triggers_replace"]])
        query = f"query = {{ v = jsonencode([{values}]) }}"
        return braced(f'data "external" "{block.name}"', [*lines, 'program = ["cat"]', query])
    lifecycle = [*sorted(block.settings), listed("replace_triggered_by", uses["replace_triggered_by"])]
    lines += [
        listed("input", [f"sensitive({block.value})" if block.sensitive else block.value, *uses["input"]]),
        listed("triggers_replace", [block.trigger, *uses["triggers_replace"]]),
        braced("lifecycle", [*lifecycle, POSTCONDITION if block.failure == "postcondition" else ""]),
        FAILURES.get(block.failure),
    ]
    return braced(f'resource "terraform_data" "{block.name}"', lines)
