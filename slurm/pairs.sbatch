#!/bin/bash
# Compares the genomes of an index, all against all.
# Usage: sbatch -A ACCOUNT -p PARTITION pairs.sbatch INDEX TABLE [OPTIONS]
# Add -N for more nodes. Keep one task per GPU, and ask per node: --gpus-per-task breaks NCCL.
#SBATCH --job-name=seine-pairs
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gres=gpu:4
#SBATCH --cpus-per-task=8
#SBATCH --mem=64G
#SBATCH --time=01:00:00
set -euo pipefail

export CUDA_DEVICE_ORDER=PCI_BUS_ID
launch=(srun --mpi=pmix --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK")
if [ "${SEINE_LAUNCHER:-srun}" = mpirun ]; then launch=(mpirun --bind-to none); fi

exec "${launch[@]}" "${SEINE:-seine}" pairs "${1:?name the index}" -o "${2:?name the table}" "${@:3}"
