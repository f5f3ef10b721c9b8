"""conda_install.py FOLDER PACKAGE...: install programs from conda-forge, with no conda on the machine."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(folder, *packages):
    records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
    await install(records, folder, execute_link_scripts=True, show_progress=sys.stderr.isatty())


asyncio.run(main(*sys.argv[1:]))
os._exit(0)  # rattler's threads can crash the interpreter as it shuts down
