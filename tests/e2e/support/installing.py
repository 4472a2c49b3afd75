"""Configurations that need installing, and what `init` leaves behind."""

import re
import shutil

from registry import SOURCE
from workspace import Workspace

LOCK = ".terraform.lock.hcl"


def needs(constraint):
    return f"""
        terraform {{
          required_providers {{
            null = {{ source = "{SOURCE}", version = "{constraint}" }}
          }}
        }}
        resource "null_resource" "a" {{}}
    """


def calls(source, more=""):
    return f'module "m" {{\nsource = "{source}"\n{more}\n}}\noutput "edition" {{ value = module.m.edition }}\n'


def edition(name):
    return f'output "edition" {{ value = "{name}" }}\n'


def applied_edition(ws):
    ws.apply()
    return ws.outputs()["edition"]


def lock(ws):
    return (ws.folder / LOCK).read_text()


def locked_version(ws):
    return re.search(r'\bversion\s*=\s*"(.*)"', lock(ws))[1]


def hashes(ws):
    return set(re.findall(r'"((?:h1|zh):.*?)"', lock(ws)))


def checkout(ws, program, *names):
    """Another person's folder, which has only the named files."""
    other = Workspace(ws.folder.with_name("checkout"), program, ws.env)
    for name in names:
        shutil.copy(ws.folder / name, other.folder)
    return other


def assert_nothing_is_installed(ws):
    assert not (ws.folder / LOCK).exists() or not hashes(ws)
    ws.apply(code=1)
    assert not ws.managed()
