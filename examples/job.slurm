#!/bin/bash
#SBATCH --job-name=warm-start
#SBATCH --ntasks=8
#SBATCH --time=04:00:00
#
# Warm-starts a decomposed case and solves it: sbatch job.slurm step.model runs/new
# Load MPI and OpenFOAM, and activate the Python environment, before this or here.
# With GPUs, add --gpus-per-node. --ntasks must be the case's number of partitions.
set -e
model=$1 case=$2
# MPICH and its relatives need --mpi=pmi2.
launch=${LAUNCH:-srun --mpi=pmix}

$launch foam-surrogate warm-start "$model" "$case"
$launch simpleFoam -case "$case" -parallel
$launch foam-surrogate forces "$case" --csv "$case/forces.csv"
