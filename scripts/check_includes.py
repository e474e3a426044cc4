#!/usr/bin/env python3
"""Checks that each folder includes only from the folders that it stands on, and finds circles."""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# Each folder may include from itself, from the folders listed for it, and from theirs in turn.
STANDS_ON = {
    "base": [],
    "data": ["base"],
    "kernels": ["data"],
    "stages": ["kernels"],
    "pipeline": ["stages"],
    "analysis": ["data"],
    "io": ["data"],
    "runs": ["analysis", "io", "pipeline"],
    "bindings/c": ["pipeline"],
    "bindings/python": ["runs"],
    "app": ["runs"],
    "tests/reference": [],
    "tests": ["app", "tests/reference"],
}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def folder_of(path: str) -> str | None:
    return next((folder for folder in STANDS_ON if path.startswith(folder + "/")), None)


def reach(folder: str) -> set[str]:
    return {folder}.union(*map(reach, STANDS_ON[folder]))


def fault(source: str, header: str, is_own: bool) -> str | None:
    """Says why `source` may not include `header`, if it may not."""
    own, other = folder_of(source), folder_of(header)
    if not is_own and other is None:
        # The standard library's headers have no extension.
        if own == "stages" and source.endswith(".hpp") and "." in header:
            return "nvcc compiles stage headers, so they include no third-party header"
        return None
    if own is None or other is None or ".." in header:
        return "the project's headers are named from its root"
    return None if other in reach(own) else f"{own} does not stand on {other}"


def faults(root: Path) -> Iterator[str]:
    includes: TopologicalSorter[str] = TopologicalSorter()
    for path in sorted({path for folder in STANDS_ON for path in (root / folder).rglob("*")}):
        if path.suffix not in {".cpp", ".hpp", ".cu", ".cuh"}:
            continue
        source = path.relative_to(root).as_posix()
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if match := INCLUDE.match(line):
                includes.add(source, match[2])
                if reason := fault(source, match[2], match[1] == '"'):
                    yield f"{source}:{number}: includes {match[2]}, but {reason}"
    try:
        includes.prepare()
    except CycleError as error:
        yield "these include one another in a circle: " + ", ".join(error.args[1])


def main() -> int:
    found = list(faults(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent))
    print("\n".join(found) or "Includes point one way.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
