#!/usr/bin/env bash
# Trains under Slurm, and puts itself back in the queue until the run is complete.
#
#   sbatch [SBATCH_OPTION...] recipes/slurm.sh TRAIN_OPTION...
#
# QUELL_BIN is the folder that holds quell, if not build/ under the folder that the job is submitted from.
#
#SBATCH --job-name=quell
#SBATCH --ntasks=1
#SBATCH --gpus=1
#SBATCH --cpus-per-task=8
#SBATCH --time=4:00:00
#SBATCH --signal=USR1@180
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# SIGTERM means that the job is cancelled, or else pre-empted, and then Slurm requeues it. Either way the script stays
# until the checkpoint is written.
is_ending=false
trap 'is_ending=true' TERM

# Some releases of Slurm do not pass this on to srun.
export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}

status=0 can_go_on=75
srun "${QUELL_BIN:-build}/quell" train "$@" || status=$?
if [[ $status == "$can_go_on" && $is_ending == false ]]; then exec scontrol requeue "$SLURM_JOB_ID"; fi
exit "$status"
