#!/usr/bin/env bash
# run.sh BUILD_DIR PEERS_DIR [PART...]: the measurements of docs/performance.md, each beside a peer in the same run.
# A part is one of the functions in in_job.sh and afterwards.sh.
set -euo pipefail

build=$(realpath "$1")
peers=$(realpath "$2")
parts=("${@:3}")
((${#parts[@]} > 0)) || parts=(unwinding per_sample lammps mpi_calls crowd start_and_end short_processes large_node growth large_frames deep_recursion pytorch python_thread
  latest_of_many many_ranks many_hung_ranks many_jobs many_pages gpu_code)
tests=$(dirname "$(realpath "$0")")/..
cluster=$tests/cluster.sh
work=$(mktemp -d /tmp/jobwake-bench.XXXXXX)
trap '"$cluster" down "$work/cluster"; rm -rf "$work"' EXIT
cd "$work"
chmod 755 .
printf '[store]\npath = "%s"\nspool = "%s"\n' "$work/store" "$work/spool" >jobwake.toml
export JOBWAKE_CONFIG=$work/jobwake.toml PATH=$build/stage/bin:$PATH OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
unset JOBWAKE_STORE

slurm() { "$cluster" run "$work/cluster" "$@"; }
compare() { slurm hyperfine --style basic --warmup 1 --runs 10 "$@"; }
# calculate FORMAT EXPRESSION
calculate() { awk "BEGIN { printf \"$1\\n\", $2 }"; }
# report_value KEY: a number in the JSON report of the last job.
report_value() { jobwake report last --format json | sed -n "s/^ *\"$1\": \([0-9.e-]*\).*/\1/p" | sed -n 1p; }
latest_job() { jobwake list --format json -n "${1:-1}" | sed -n 's/^ *"path": "\(.*\)",$/\1/p'; }
# melt COMMAND: makes in.melt, LAMMPS's example with 32,000 atoms, with this in place of its run.
melt() { sed "s/0 10 0 10 0 10/0 20 0 20 0 20/; s/^run.*/$1/" /usr/share/lammps/examples/melt/in.melt >in.melt; }

# shellcheck source=tests/bench/in_job.sh
source "$tests/bench/in_job.sh"
# shellcheck source=tests/bench/afterwards.sh
source "$tests/bench/afterwards.sh"

"$cluster" up cluster "required $build/stage/lib/jobwake/spank_jobwake.so config=$JOBWAKE_CONFIG"
for part in "${parts[@]}"; do "$part"; done
