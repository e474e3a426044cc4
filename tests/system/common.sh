# shellcheck shell=bash
# For the tests that need more than a process: a launcher, a scheduler, a small disk. Each takes the
# executable's path, and exits with 77, a skip, where the machine lacks something.
set -euo pipefail

skip() {
  echo "SKIPPED: $*"
  exit 77
}

fail() {
  echo "FAILED: $*"
  exit 1
}

need() {
  for program in "$@"; do
    command -v "$program" >/dev/null ||
      skip "there is no $program; scripts/install-dependencies.sh cluster installs it"
  done
}

# Starts the test again in a new folder, with processes, mounts and a network of its own. Nothing
# that it starts can then be reached from outside, or outlive it.
isolate() {
  if [[ -n ${TOMOPREP_ISOLATED:-} ]]; then
    tomoprep=$1
    return
  fi
  local unshare=(unshare --mount --net --pid --fork --kill-child --mount-proc) script program
  ((EUID == 0)) || unshare+=(--map-root-user)
  "${unshare[@]}" true 2>/dev/null || skip "this machine does not let it make namespaces"
  script=$(realpath "$0")
  program=$(realpath "$1")
  folder=$(mktemp --directory)
  trap 'rm -rf "$folder"' EXIT
  cd "$folder"
  # A job that runs the tests must not lend them its own rank.
  unset "${!SLURM_@}" "${!SBATCH_@}" "${!OMPI_@}" "${!PMI@}"
  TOMOPREP_ISOLATED=1 "${unshare[@]}" bash "$script" "$program"
  exit
}

# The C library resolves no name on a machine whose only address is 127.0.0.1.
start_loopback() {
  ip link set lo up
  ip address add 127.0.0.2/8 dev lo
}

# wait_for SECONDS WHAT COMMAND...
wait_for() {
  local end=$((SECONDS + $1)) what=$2
  shift 2
  until "$@"; do
    ((SECONDS < end)) || fail "timed out waiting for $what"
    sleep 0.05
  done
}

# Nine studies of two sizes in `archive`, and what one process makes of them in `expected`.
make_archive() {
  cat >stages.toml <<<'calibration.flat = 11000
stage = [{type = "flat_field"}, {type = "lag", decay = [0.5], weight = [0.1]},
         {type = "gaussian", sigma = 4, iterations = 100}, {type = "log"}]'
  for number in 0 1 2 3 4 5 6 7 8; do
    "$tomoprep" phantom -o scan --size "$((96 + number % 2))x128" --views "$1" --seed "$number" \
      --calibration-frames 1 --overwrite --quiet
    mkdir -p "archive/day $((number / 3))"
    mv scan/projections.tif "archive/day $((number / 3))/$number.tif"
  done
  settings=(-c stages.toml --backend cpu --threads 1)
  "$tomoprep" batch archive -o expected "${settings[@]}" --quiet
}

# Hidden files count, so a partial one that is left over fails this too.
check_same_files() {
  diff --recursive --exclude='batch-summary*' --exclude=index.html expected "$1" || fail "$1 differs from one process's"
}

# check_outcomes FOLDER SHARDS OUTCOME COUNT
check_outcomes() {
  local summaries=("$1"/batch-summary-*-of-"$2".json) count
  ((${#summaries[@]} == $2)) || fail "$1 has ${#summaries[@]} summaries, not $2"
  count=$(cat "${summaries[@]}" | grep --count "\"outcome\": \"$3\"" || true)
  ((count == $4)) || fail "$count studies in $1 are $3, not $4"
}
