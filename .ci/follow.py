"""Follow a page of the manual word for word in the current folder, or run an example.

    python .ci/follow.py README.md

A page's `sh` and `python` blocks run in order, and its Python blocks share their names. Lines that
fetch, install or test the project are skipped. Blocks of any other kind are only for reading.
"""

import re
import runpy
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
SET_UP = re.compile(
    r"^ *(make|git|cd|source|\.|\S*pip3?|\S*python3? -m (pip|venv))( (.*\\\n)*.*)?$", re.MULTILINE
)


def follow(page: Path) -> None:
    names, ran = {"__name__": "__main__"}, False
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, f"<a block of {page.name}>", "exec"), names)
        elif language == "sh" and (commands := SET_UP.sub("", code).strip()):
            commands = commands.replace(".venv/bin/", "")
            subprocess.run(["bash", "-euxo", "pipefail", "-c", commands], check=True)
        else:
            continue
        ran = True
    if not ran:
        sys.exit(f"{page} has nothing to run.")


if __name__ == "__main__":
    path = Path(sys.argv.pop(1))
    if path.suffix == ".py":
        runpy.run_path(str(path), run_name="__main__")
    else:
        follow(path)
