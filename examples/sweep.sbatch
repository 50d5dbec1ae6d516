#!/bin/bash
# One sweep as a Slurm job array. Each task runs a shard, and a last job merges them:
#
#   array=$(sbatch --parsable examples/sweep.sbatch)
#   sbatch --dependency=afterany:$array --wrap "weft report shard-$array-*.json -o sweep.html"
#
# A task that is requeued resumes from its finished points.
#SBATCH --job-name=weft-sweep
#SBATCH --array=1-4
#SBATCH --cpus-per-task=1
#SBATCH --time=00:10:00

# Keep this equal to the end of --array. It is fixed, so that some tasks can be submitted again.
shards=4

exec weft sweep mesh:4x4 torus:4x4 --vary traffic.load=0.1:1:0.1 run.budget=200000 \
    --threads "${SLURM_CPUS_PER_TASK:-1}" --shard "$SLURM_ARRAY_TASK_ID/$shards" \
    -o "shard-$SLURM_ARRAY_JOB_ID-$SLURM_ARRAY_TASK_ID.json"
