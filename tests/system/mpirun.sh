#!/usr/bin/env bash
# Ranks under Open MPI's mpirun share a batch, and do each study once.
# shellcheck source=tests/system/common.sh
source "$(dirname "$0")/common.sh"
need mpirun.openmpi ip
isolate "$@"
start_loopback
make_archive 3

ranks() {
  mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none \
    --mca if_base_retain_loopback 1 --mca oob_tcp_if_include lo \
    --mca orte_abort_on_non_zero_status 0 -n "$1" \
    "$tomoprep" batch archive -o out "${settings[@]}" --shard auto --quiet
}

ranks 4
check_same_files out
check_outcomes out 4 'done' 9

# What is done stays done when the number of ranks changes, and one rank's bad study stops no other.
rm "out/day 1/4.tif"
head --bytes=5000 "archive/day 0/0.tif" >archive/cut.tif
ranks 3 || true
check_same_files out
check_outcomes out 3 skipped 8
check_outcomes out 3 'done' 1
check_outcomes out 3 failed 1
