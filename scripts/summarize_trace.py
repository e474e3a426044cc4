#!/usr/bin/env python3
"""Prints tomoprep's ranges, kernels and copies from the SQLite export of an Nsight Systems report.

The copy of nsys that comes with Nsight Compute has no `stats` reports, so this stands in for them.
"""

import re
import sqlite3
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterable

RANGES = """
    SELECT coalesce(text, (SELECT value FROM StringIds WHERE id = textId)), end - start
    FROM NVTX_EVENTS WHERE end IS NOT NULL
    AND domainId = (SELECT domainId FROM NVTX_EVENTS WHERE end IS NULL AND text = 'tomoprep')
"""
KERNELS = """
    SELECT value, end - start FROM CUPTI_ACTIVITY_KIND_KERNEL JOIN StringIds ON id = demangledName
    ORDER BY start
"""
COPIES = """
    SELECT label || ', ' || printf('%.1f MB', bytes / 1e6), end - start
    FROM CUPTI_ACTIVITY_KIND_MEMCPY JOIN ENUM_CUDA_MEMCPY_OPER ON id = copyKind WHERE bytes >= 1e5
"""


def short(kernel: str) -> str:
    """Its name, and the stages whose operations are compiled into it."""
    name = re.sub(r"^void |\w+::|<unnamed>::", "", kernel)
    name = re.split(r"[<(]", name)[0]
    stages = dict.fromkeys(re.findall(r"stages::(\w+)", kernel))
    stages.pop("Ops", None)
    return f"{name} ({', '.join(stages)})" if stages else name


def print_table(title: str, events: Iterable[tuple[str, int]]) -> None:
    times = defaultdict(list)
    for name, nanoseconds in events:
        times[name].append(nanoseconds / 1e6)
    print(f"\n{'count':>6}{'median ms':>11}{'total ms':>10}  {title}")
    for name, own in times.items():
        print(f"{len(own):>6}{statistics.median(own):>11.3f}{sum(own):>10.2f}  {name}")


def main() -> None:
    trace = sqlite3.connect(sys.argv[1])
    print_table("ranges on the host", trace.execute(RANGES))
    print_table("kernels", ((short(name), time) for name, time in trace.execute(KERNELS)))
    print_table("copies", trace.execute(COPIES))


if __name__ == "__main__":
    main()
