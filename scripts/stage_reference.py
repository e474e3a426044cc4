#!/usr/bin/env python3
"""Writes docs/stage-reference.md from what `tomoprep stages` says.

    scripts/stage_reference.py build/bin/tomoprep [--check]

With --check it changes nothing, and fails if the page is out of date.
"""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs" / "stage-reference.md"
HEAD = """# Stage reference

What `tomoprep stages NAME` prints. `scripts/stage_reference.py` makes this page from the registry.
[Stages](stages.md) has their order and their accuracy.
"""


def ask(program: str, *names: str) -> str:
    return subprocess.check_output([program, "stages", *names], text=True)


def markdown(text: str) -> str:
    """On one line, with Markdown's signs escaped but for code."""
    return re.sub(r"([|*<])", r"\\\1", " ".join(text.split()))


def section(program: str, name: str) -> str:
    title, details, *parameters = ask(program, name).split("\n\n")
    prose = markdown(f"{title.removeprefix(f'{name}: ')}. {details}")
    lines = [f"\n## `{name}`\n", textwrap.fill(prose, 100, break_on_hyphens=False)]
    if parameters:
        lines += ["", "| Parameter | Takes | Meaning |", "|---|---|---|"]
    for parameter in parameters:
        first, _, meaning = parameter.partition("\n")
        key, _, terms = first.strip().partition(": ")
        lines.append(f"| `{key}` | {markdown(terms)} | {markdown(meaning).removesuffix('.')} |")
    # A line that starts with a sign or "1." would become a list or a quotation.
    return re.sub(r"\n([-+>] |1\. )", r" \1", "\n".join(lines)) + "\n"


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["--check"]):
        sys.exit(__doc__)
    program = sys.argv[1]
    names = re.findall(r"^\w+", ask(program).partition("\n\n")[0], re.MULTILINE)
    page = HEAD + "".join(section(program, name) for name in names)
    if not sys.argv[2:]:
        PAGE.write_text(page)
    elif PAGE.read_text() != page:
        sys.exit(f"{PAGE.name} is out of date; run {sys.argv[0]} {program}")


if __name__ == "__main__":
    main()
