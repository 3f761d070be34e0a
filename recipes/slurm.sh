#!/usr/bin/env bash
# Trains under Slurm, and puts itself back in the queue until the run is complete.
#
#   sbatch [SBATCH_OPTION...] recipes/slurm.sh TRAIN_OPTION...
#
# For several GPUs, give --nodes, and the same number for --ntasks-per-node and --gpus-per-node.
# QUELL_BIN is the folder that holds quell, if not build/ under the folder that the job is submitted from.
#
#SBATCH --job-name=quell
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=1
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

# If a rank dies, srun ends the others 20 s later. Killing them at once would also hide a status of 75.
export SLURM_WAIT=20 SLURM_KILL_BAD_EXIT=0
if ((${SLURM_NTASKS:-1} > 1)); then export SLURM_MPI_TYPE=${SLURM_MPI_TYPE:-pmix}; fi

status=0 can_go_on=75
srun "${QUELL_BIN:-build}/quell" train "$@" || status=$?
if [[ $status == "$can_go_on" && $is_ending == false ]]; then exec scontrol requeue "$SLURM_JOB_ID"; fi
exit "$status"
