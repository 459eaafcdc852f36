#!/usr/bin/env bash
# Like `sbatch --wait`, which sleeps for up to 32 seconds between its looks.
set -euo pipefail
job=$(sbatch --parsable "$@")
while [[ -n $(squeue -h -j "$job") ]]; do sleep 0.05; done
exit "$(scontrol show job "$job" | sed -n 's/.* ExitCode=\([0-9]*\).*/\1/p')"
