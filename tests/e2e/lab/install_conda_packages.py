"""Installs the conda-forge packages listed in a file into a folder, with no conda on the machine."""

import asyncio
import os
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def main(specs: list[str], prefix: str) -> None:
    records = await solve(sources=["conda-forge"], specs=specs, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


asyncio.run(main(Path(sys.argv[1]).read_text().split(), sys.argv[2]))
# py-rattler's worker threads now and then crash the interpreter while it shuts down.
os._exit(0)
