#!/bin/bash
# Builds an index.
# Usage: sbatch -A ACCOUNT -p PARTITION build.sbatch INDEX GENOMES... [OPTIONS]
# Add -N for more nodes. Keep one task per GPU, and ask per node: --gpus-per-task breaks NCCL.
#SBATCH --job-name=seine-build
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gres=gpu:4
#SBATCH --cpus-per-task=8
#SBATCH --mem=128G
#SBATCH --time=02:00:00
set -euo pipefail

export CUDA_DEVICE_ORDER=PCI_BUS_ID
launch=(srun --mpi=pmix --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK")
if [ "${SEINE_LAUNCHER:-srun}" = mpirun ]; then launch=(mpirun --bind-to none); fi

exec "${launch[@]}" "${SEINE:-seine}" build -o "${1:?name the index}" -s "$1.json" "${@:2}"
