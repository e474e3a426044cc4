#!/usr/bin/env python3
"""Runs clang-tidy on C and C++ sources, in the units that the build compiles them in.

Most of its time on one file goes to the headers, so a folder's files are checked together. They are
joined into one text, since several checks pass over included files. A unit that has passed is not
checked again until the build has remade its object.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
QUICK = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=15000"]


@dataclass
class Unit:
    sources: list[Path]
    flags: list[str]
    made: Path | None = None  # Its object, which is remade when any file that it includes changes.


def units_of(build: Path) -> list[Unit]:
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        words = shlex.split(entry["command"])
        output = words.index("-o")
        parts = [[file]]
        if file.parent.name == "units":
            # The analyser starts only at functions that the text does not call, so the folders of a
            # whole target stay apart.
            blocks = file.read_text().strip().split("\n\n")
            parts = [[ROOT / name for name in re.findall(r'"(.+)"', block)] for block in blocks]
        if file.suffix != ".cu":
            flags = [word for word in words[1:output] if not word.startswith("--param=")]  # GCC's.
            made = Path(entry["directory"], words[output + 1])
            units += [Unit(sources, flags, made) for sources in parts]
    return units


def flags_for(source: Path, units: list[Unit]) -> list[str]:
    """Those of its own unit, or of the nearest source if this build leaves it out."""

    def nearness(unit: Unit) -> int:
        return max(len(os.path.commonprefix([source, other])) for other in unit.sources)

    return max(units, key=nearness).flags


def in_groups(units: list[Unit]) -> list[list[Unit]]:
    """Joins units that hardly call each other, so that the analyser still starts at each function.

    Those are the CPU's kernels, which the build compiles file by file, the folders of tests, and
    the leaves of the library that stands on files.
    """
    groups: dict[object, list[Unit]] = {}
    for number, unit in enumerate(units):
        folder = unit.sources[0].parent
        key: object = number
        if folder in (ROOT / "kernels", ROOT / "kernels/cpu"):
            key = "kernels"
        elif folder in (ROOT / "analysis", ROOT / "app/phantom", ROOT / "io/formats/dicom"):
            key = "leaves"
        elif unit.sources[0].name.endswith("_test.cpp"):
            key = "tests"
        groups.setdefault(key, []).append(unit)
    return list(groups.values())


def findings_in(unit: Unit, extra: list[str]) -> str:
    """Empty if there are none."""
    text, places = [], [""]
    for source in unit.sources:
        # A change of macros lets a header be included again without a finding.
        lines = [*source.read_text().removesuffix("\n").split("\n"), "#undef TOMOPREP_NEXT_FILE"]
        text += lines
        places += [f"{source}:{number + 1}" for number in range(len(lines))]
    with tempfile.TemporaryDirectory() as folder:
        # The text stands in for the first source, and so gets that folder's .clang-tidy.
        first, joined, overlay = unit.sources[0], Path(folder, "joined"), Path(folder, "overlay")
        joined.write_text("\n".join(text) + "\n")
        root = {"type": "file", "name": str(first), "external-contents": str(joined)}
        overlay.write_text(json.dumps({"version": 0, "use-external-names": False, "roots": [root]}))
        command = ["clang-tidy-22", "--quiet", f"--vfsoverlay={overlay}", str(first), "--"]
        done = subprocess.run([*command, *unit.flags, *extra], capture_output=True, text=True)
    if done.returncode == 0:
        return ""
    said = done.stdout + done.stderr + f"clang-tidy failed on the unit of {first.name}\n"
    return re.sub(rf"{re.escape(str(first))}:(\d+)", lambda line: places[int(line[1])], said)


def stamp_of(unit: Unit, quick: bool) -> Path | None:
    """The file whose time says when a unit of the build last passed."""
    if unit.made is None or not unit.made.exists():
        return None
    first = "_".join(unit.sources[0].parts[-3:])
    return unit.made.with_suffix(f".{first}.{'quick-tidy' if quick else 'tidy'}")


def has_passed(unit: Unit, quick: bool, rules_changed: float) -> bool:
    stamp = stamp_of(unit, quick)
    if unit.made is None or stamp is None or not stamp.exists():
        return False
    return stamp.stat().st_mtime > max(unit.made.stat().st_mtime, rules_changed)


def passes(group: list[Unit], quick: bool) -> bool:
    sources = [source for unit in group for source in unit.sources]
    findings = findings_in(Unit(sources, group[0].flags), QUICK if quick else [])
    print(findings, end="", flush=True)
    for unit in group:
        if not findings and (stamp := stamp_of(unit, quick)):
            stamp.touch()
    return not findings


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="give the analyser fewer steps")
    parser.add_argument("build", type=Path, help="a build that is up to date")
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()
    left = {source.resolve() for source in arguments.sources}
    rules = {folder / ".clang-tidy" for source in left for folder in source.parents}
    changed = max(path.stat().st_mtime for path in [*rules, Path(__file__)] if path.exists())

    built = units_of(arguments.build)
    chosen = []
    for unit in built:
        if left.issuperset(unit.sources):
            chosen.append(unit)
            left.difference_update(unit.sources)
    chosen += [Unit([source], flags_for(source, built)) for source in sorted(left)]
    groups = in_groups([unit for unit in chosen if not has_passed(unit, arguments.quick, changed)])
    groups.sort(key=lambda group: -sum(len(unit.sources) for unit in group))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda group: passes(group, arguments.quick), groups))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
