#!/usr/bin/env bash
# run.sh BUILD_DIR PEERS_DIR: the measurements of docs/performance.md, each beside a peer in the same run.
set -euo pipefail

build=$(realpath "$1")
peers=$(realpath "$2")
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
    "jobwake diagnose $job" "jobwake report $job --format html -o page.html"
  echo "The page has $(du -h --apparent-size page.html | cut -f1), and is $(node "${cluster%/*}/report/browse.js" time page.html)"
done

echo "== A nightly report of 10,000 synthetic jobs, beside only unpacking their files"
programs=$peers/tests/programs
for job in "$programs/habits_openmpi imbalance 1" "$programs/habits_openmpi none 1" "$programs/mishaps_openmpi segv 1"; do
  # shellcheck disable=SC2086
  "$cluster" run cluster srun -N3 -K --mpi=pmix --profile-calls -J model $job &>/dev/null || true
done
jobwake setup-store days --group "$(id -g)" >/dev/null
mapfile -t models < <(jobwake list --format json -n 3 | sed -n 's/^ *"path": "\(.*\)",$/\1/p')
"$build/tests/bench/synthesize_days" days 10000 1 store/*/*/1 store/*/*/1 "${models[@]}"
du -sh --apparent-size days
nightly="env TZ=UTC jobwake nightly --store days --cache cache"
hyperfine --style basic --runs 3 --prepare : "find days -name '*.jwk' | xargs zstd -qt" --prepare 'rm -rf cache' "$nightly" \
  --prepare : "$nightly >/dev/null"
rm -r cache
# shellcheck disable=SC2086
command time -f "%M KiB at most" $nightly | sed -n 2p

cuda=$(realpath "$(sed -n 's/^NVCC:FILEPATH=//p' "$build/CMakeCache.txt")")
cuda=${cuda%/bin/nvcc}/lib64
cuobjdump=$peers/cuda-13/bin/cuobjdump
if [[ ! -e $cuda/libcublasLt.so || ! -e $cuobjdump ]]; then
  echo "== Nothing on GPU code: that needs the CUDA toolkit with cuBLAS, and conda-forge's cuobjdump"
  exit
fi
for library in "$cuda"/lib{curand,cublas,cublasLt}.so; do
  echo "== Listing the cubins of ${library##*/}"
  hyperfine --style basic -N --warmup 1 --runs 5 "jobwake cubins $library" "$cuobjdump -lelf $library"
done
for options in "" --kernels "--extract cubins"; do
  # shellcheck disable=SC2086
  command time -f "cuBLASLt ${options:-listed}: %e s, %M KiB at most" jobwake cubins $options "$library" >/dev/null
done
rm -r cubins

echo "== A short step that loads cuBLAS and cuBLASLt, with no inventory of them in the store"
job="env LD_PRELOAD=$cuda/libcublas.so sleep 0.2"
compare --prepare 'rm -rf store/*/cubins' "srun $job" "srun --profile-calls $job"

echo "== Microseconds for a launch, on the mocks of the driver and CUPTI: this is the tracer's own part of the cost"
for way in "" "jobwake run --" "jobwake run --gpu --"; do
  echo "${way:-plain}: $(LD_LIBRARY_PATH=$build/tests/mocks $way "$build/tests/programs/gpu_work" many 2000000 2>/dev/null)"
done
