#!/usr/bin/env bash
# Runs `tomoprep batch` as a Slurm job array. The arguments are those of `batch`:
#
#   sbatch scripts/slurm-batch.sh ROOT -o FOLDER --preset fbp --flat auto
#
# Options before the script's name replace those below, such as --array=0-31 or --partition=gpu.
# Where the program is not on the PATH, export its path as TOMOPREP. A task that is requeued, or a
# job that is submitted again, goes on with the studies that are not done.

#SBATCH --job-name=tomoprep
#SBATCH --array=0-7
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --output=tomoprep-%A-%a.log
#SBATCH --open-mode=append

set -euo pipefail
# Some versions of srun do not inherit the cores of a task. A rank with a bad study exits with 1,
# which must not end the others.
exec srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit=0 --wait=0 \
  "${TOMOPREP:-tomoprep}" batch "$@" --shard auto
