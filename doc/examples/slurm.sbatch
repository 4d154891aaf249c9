#!/bin/sh
# sbatch slurm.sbatch
#SBATCH --job-name=busbar
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --time=00:15:00

# --job join forms one job from Slurm's variables, with no MPI.
srun --mpi=none all_reduce_perf --job join -b 8 -e 8G -f 2 -T 300 --explain --record "busbar-$SLURM_JOB_ID.json"
