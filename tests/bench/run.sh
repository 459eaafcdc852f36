#!/usr/bin/env bash
# run.sh BUILD_DIR: the measurements of docs/performance.md, each beside a peer in the same run.
set -euo pipefail

build=$(realpath "$1")
cluster=$(dirname "$(realpath "$0")")/../cluster.sh
work=$(mktemp -d /tmp/jobwake-bench.XXXXXX)
trap '"$cluster" down "$work/cluster"; rm -rf "$work"' EXIT
cd "$work"
chmod 755 .
printf '[store]\npath = "%s"\nspool = "%s"\n' "$work/store" "$work/spool" >jobwake.toml
export JOBWAKE_CONFIG=$work/jobwake.toml PATH=$build/stage/bin:$PATH
unset JOBWAKE_STORE
compare() { "$cluster" run cluster hyperfine --style basic --warmup 1 --runs 10 "$@"; }

echo "== Unwinding one stack"
"$build/tests/bench/unwind_bench" 2>/dev/null

"$cluster" up cluster "required $build/stage/lib/jobwake/spank_jobwake.so config=$JOBWAKE_CONFIG"
echo "== LAMMPS on two nodes"
sed 's/0 10 0 10 0 10/0 20 0 20 0 20/; s/^run.*/run 3000/' /usr/share/lammps/examples/melt/in.melt >in.melt
"$cluster" run cluster srun -N2 --mpi=pmix --profile-calls lmp -in in.melt -log none | grep -E '^(Loop|Section|Pair)'
jobwake report 1

echo "== Frames larger than the stack copy"
gfortran -O2 -g -fno-inline -o forecast "$(dirname "$cluster")/programs/automatic_arrays.f90"
jobwake run -- ./forecast 2>/dev/null
jobwake report last | grep -E 'winds|tides|complete paths|Cost'

echo "== Starting and ending a step"
compare 'srun true' 'srun --profile-calls true'

echo "== Reading 10,000 synthetic ranks, beside only unpacking their files"
"$build/tests/bench/synthesize_job" store/*/*/1/0.n1.*.jwk store 1001 80 125
"$build/tests/bench/synthesize_job" store/*/*/1/0.n1.*.jwk store 1002 2500 4
for job in 1001 1002; do
  du -sh --apparent-size store/*/*/$job
  compare "zstd -qt store/*/*/$job/*.jwk" "jobwake report $job" "jobwake report $job --format json" \
    "jobwake diagnose $job"
done
