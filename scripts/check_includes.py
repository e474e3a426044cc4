#!/usr/bin/env python3
"""Checks that includes point one way: app -> bindings -> pipeline -> stages -> kernels -> data."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = ["data", "kernels", "stages", "pipeline", "bindings", "app", "tests"]
# tomoprep::core is all but these, and may not depend on them.
OUTSIDE_CORE = (
    "data/calibrate/",
    "data/formats/",
    "data/phantom/",
    "data/preview/",
    "pipeline/files/",
    "bindings/python/",
    "app/",
    "tests/",
)
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def fault(source: str, header: str, is_own: bool) -> str | None:
    """Says why `source` may not include `header`, if it may not."""
    layer = header.split("/")[0]
    if not is_own and layer not in LAYERS:
        # The standard library's headers have no extension.
        if source.startswith("stages/") and source.endswith(".hpp") and "." in header:
            return "nvcc compiles stage headers, so they include no third-party header"
        return None
    if layer not in LAYERS or ".." in header:
        return "the project's headers are named from its root"
    if LAYERS.index(layer) > LAYERS.index(source.split("/")[0]):
        return "includes point from " + " to ".join(reversed(LAYERS))
    if header.startswith(OUTSIDE_CORE) and not source.startswith(OUTSIDE_CORE):
        return "the core library needs neither files nor OpenCV"
    if source.startswith("tests/reference/") and not header.startswith("tests/reference/"):
        return "the reference shares no code with the product"
    return None


def faults(root: Path) -> Iterator[str]:
    for path in sorted(path for layer in LAYERS for path in (root / layer).rglob("*")):
        if path.suffix not in {".cpp", ".hpp", ".cu", ".cuh"}:
            continue
        source = path.relative_to(root).as_posix()
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            match = INCLUDE.match(line)
            if match and (reason := fault(source, match[2], match[1] == '"')):
                yield f"{source}:{number}: includes {match[2]}, but {reason}"


def main() -> int:
    found = list(faults(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent))
    print("\n".join(found) or "Includes point one way.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
