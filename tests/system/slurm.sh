#!/usr/bin/env bash
# Starts a one-node Slurm on loopback, and submits scripts/slurm-batch.sh to it. One task is killed
# in the middle of a study and requeued, and the files must be those that one process makes.
# shellcheck source=tests/system/common.sh
source "$(dirname "$0")/common.sh"
PATH=$PATH:/usr/sbin
need munged slurmctld slurmd sbatch ip
((EUID == 0)) || skip "Slurm's daemons need root"
job_script=$(realpath "$(dirname "$0")/../../scripts/slurm-batch.sh")
isolate "$@"
start_loopback
make_archive 12

export SLURM_CONF=$PWD/slurm.conf
node=$(hostname --short)
mkdir state spool
chmod 755 .
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$PWD/munge.socket,cred_expire=5
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
SlurmctldLogFile=$PWD/slurmctld.log
SlurmdLogFile=$PWD/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
SlurmdParameters=config_overrides
NodeName=$node NodeAddr=127.0.0.1 CPUs=4 RealMemory=100000
PartitionName=all Nodes=$node Default=YES
END
trap '(($? == 0)) || tail --lines=30 ./*.log' EXIT

(umask 077 && head --bytes=64 /dev/urandom >munge.key)
munged --force --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" \
  --pid-file="$PWD/munge.pid" --log-file="$PWD/munge.log" --seed-file="$PWD/munge.seed"
slurmctld
slurmd
is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }
is_empty() { [[ -z $(squeue --noheader || echo unknown) ]]; }
wait_for 60 "the node" is_idle

# Each task leaves its process id behind, so that exactly that one can be killed.
cat >noted <<END
#!/bin/sh
echo \$\$ >"$PWD/task-\${SLURM_ARRAY_TASK_ID:-}.pid"
exec "$tomoprep" "\$@"
END
chmod +x noted
export TOMOPREP=$PWD/noted
submit() { sbatch --parsable --gres=none --cpus-per-task=1 "${@:2}" "$job_script" archive -o "$1" "${settings[@]}"; }

# The second of two tasks has the studies 1, 3, 5 and 7. It is held still while its files are looked at.
is_caught_writing() {
  [[ -e "out/day 0/1.tif" ]] || return 1
  kill -STOP "$(<task-2.pid)"
  compgen -G 'out/*/.[357].tif.*.partial' >/dev/null && return
  kill -CONT "$(<task-2.pid)"
  return 1
}
job=$(submit out --array=1-2)
wait_for 120 "a study in progress" is_caught_writing
kill -KILL "$(<task-2.pid)"
wait_for 120 "the first attempt to end" is_empty
compgen -G 'out/*/.*.partial' >/dev/null || fail "the task was not killed while it was writing"
scontrol requeue "${job}_2"
wait_for 240 "the requeued task" is_empty
check_same_files out
grep --quiet '"outcome": "skipped"' out/batch-summary-1-of-2.json || fail "it began from the start"
grep --quiet '"outcome": "done"' out/batch-summary-1-of-2.json || fail "it had nothing left to do"
check_outcomes out 2 pending 0

# The ranks of srun, alone and within an array's tasks.
srun --ntasks=3 "$tomoprep" batch archive -o steps "${settings[@]}" --shard auto --quiet
check_same_files steps
check_outcomes steps 3 'done' 9
submit both --array=0-1 --ntasks=2 >/dev/null
wait_for 120 "the array of steps" is_empty
check_same_files both
check_outcomes both 4 'done' 9
