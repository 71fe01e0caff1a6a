#!/bin/bash
# Tells which genomes of an index each sample of a sheet holds.
# Usage: sbatch -A ACCOUNT -p PARTITION profile.sbatch INDEX SHEET TABLE [OPTIONS]
# Add -N for more nodes. Keep one task per GPU, and ask per node: --gpus-per-task breaks NCCL.
#SBATCH --job-name=seine-profile
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gres=gpu:4
#SBATCH --cpus-per-task=8
#SBATCH --mem=64G
#SBATCH --time=04:00:00
set -euo pipefail

export CUDA_DEVICE_ORDER=PCI_BUS_ID
launch=(srun --mpi=pmix --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK")
if [ "${SEINE_LAUNCHER:-srun}" = mpirun ]; then launch=(mpirun --bind-to none); fi

exec "${launch[@]}" "${SEINE:-seine}" profile "${1:?name the index}" \
  --samples "${2:?name the sheet}" -o "${3:?name the output table}" "${@:4}"
