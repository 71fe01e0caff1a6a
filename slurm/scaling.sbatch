#!/bin/bash
# Measures scaling on 1, 2, 4, ... of the job's GPUs; `seine plot scaling` draws the report.
# Usage: sbatch -A ACCOUNT -p PARTITION scaling.sbatch REPORT.json [OPTIONS]
# Add -N for more nodes. Keep one task per GPU, and ask per node: --gpus-per-task breaks NCCL.
#SBATCH --job-name=seine-scaling
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gres=gpu:4
#SBATCH --cpus-per-task=8
#SBATCH --mem=128G
#SBATCH --time=01:00:00
set -euo pipefail

export CUDA_DEVICE_ORDER=PCI_BUS_ID
launch=(srun --mpi=pmix --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK")
if [ "${SEINE_LAUNCHER:-srun}" = mpirun ]; then launch=(mpirun --bind-to none); fi

exec "${launch[@]}" "${SEINE:-seine}" bench scaling -o "${1:?name the report}" \
  --scratch "$SLURM_SUBMIT_DIR" "${@:2}"
