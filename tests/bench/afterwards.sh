# shellcheck shell=bash disable=SC2154
# What it costs to read recordings and GPU code. run.sh reads this file.

# Sets `model` to the directory of a real job of LAMMPS on two nodes.
make_model() {
  [[ -z ${model:-} ]] || return 0
  melt 'timer timeout 30 every 10\nrun 1000000'
  slurm srun -N2 --mpi=pmix --profile-calls lmp -in in.melt -log none &>/dev/null
  model=$(latest_job)
}

many_ranks() {
  local shape job=1000 command
  make_model
  for shape in "80 125" "2500 4" "800 125" "25000 4"; do
    echo "== A synthetic job with these nodes and ranks on each: $shape; beside only unpacking its files"
    # shellcheck disable=SC2086
    "$build/tests/bench/synthesize_job" "$model"/0.n1.*.jwk store $((++job)) $shape
    du -sh --apparent-size store/*/*/$job
    hyperfine --style basic --warmup 1 --runs 3 "find store/*/*/$job -name '*.jwk' | xargs zstd -qt" "jobwake report $job" "jobwake diagnose $job" | grep -E 'Benchmark|Time'
    for command in report diagnose "report --format json" "report --format html -o page.html"; do
      # shellcheck disable=SC2086
      command time -f "$command: %e s, %M KiB at most" jobwake $command $job >/dev/null
    done
    echo "The page has $(du -h --apparent-size page.html | cut -f1), and is $(node "$tests/report/browse.js" time page.html)"
    rm -r store/*/*/$job
  done
}

many_hung_ranks() {
  local fault job=2000
  for fault in ring_of_sends no_root; do
    echo "== A synthetic job of 100,000 ranks on 800 nodes that hung as $fault does"
    slurm timeout 8 srun -N4 --mpi=pmix --profile-calls "$peers/tests/programs/mpi_faults_openmpi" $fault &>/dev/null || true
    "$build/tests/bench/synthesize_job" "$(latest_job)"/0.n1.*.jwk store $((++job)) 800 125
    command time -f "%e s, %M KiB at most" jobwake diagnose $job | cut -c 1-150 | sed -n '1,/^Next/p'
    rm -r store/*/*/$job
  done
}

# stock_store STORE JOBS: fills a store with a day of synthetic jobs, a fifth of which have crashed.
stock_store() {
  local job models programs=$peers/tests/programs
  make_model
  for job in "$programs/habits_openmpi imbalance 1" "$programs/habits_openmpi none 1" "$programs/mishaps_openmpi segv 1"; do
    # shellcheck disable=SC2086
    slurm srun -N3 -K --mpi=pmix --profile-calls -J model $job &>/dev/null || true
  done
  jobwake setup-store "$1" --group "$(id -g)" >/dev/null
  mapfile -t models < <(latest_job 3)
  "$build/tests/bench/synthesize_days" "$1" "$2" 1 "$model" "$model" "${models[@]}"
}

many_jobs() {
  local nightly
  echo "== A nightly report of 10,000 synthetic jobs, beside only unpacking their files"
  stock_store days 10000
  du -sh --apparent-size days
  nightly="env TZ=UTC jobwake nightly --store days --cache cache"
  hyperfine --style basic --runs 3 --prepare : "find days -name '*.jwk' | xargs zstd -qt" --prepare 'rm -rf cache' "$nightly" \
    --prepare : "$nightly >/dev/null"
  rm -r cache
  # shellcheck disable=SC2086
  command time -f "%M KiB at most" $nightly | sed -n 2p
}

latest_of_many() {
  local count step job
  for count in 1500 15000; do
    echo "== The latest of $count synthetic jobs of one day"
    stock_store latest $count
    hyperfine --style basic -N --warmup 2 --runs 20 'jobwake list -n 1 --store latest' 'jobwake report last --store latest' | grep -E 'Benchmark|Time'
    rm -r latest
  done
  for count in 20 200; do
    echo "== What srun runs for its closing lines, after the last of $count steps"
    step=$((count - 1))
    # shellcheck disable=SC2016
    job=$(slurm salloc -Q -N1 bash -c 'for ((i = 0; i < $0; i++)); do srun --profile-calls true; done 2>/dev/null; echo $SLURM_JOB_ID' $count)
    hyperfine --style basic -N --warmup 2 --runs 20 "jobwake summary $job.$step" | grep -E 'Benchmark|Time'
  done
}

many_pages() {
  local run
  echo "== The pages of 1,000 synthetic jobs, and the same again"
  stock_store night 1000
  for run in first again; do
    TZ=UTC command time -f "$run: %e s, %M KiB at most" jobwake nightly --store night --cache page-cache --pages site >/dev/null
  done
  echo "$(grep -L 'No page for' site/*/job-* | wc -l) pages of jobs, $(du -sh --apparent-size site | cut -f1)"
}

gpu_code() {
  local cuda cuobjdump library options job way
  cuda=$(realpath "$(sed -n 's/^NVCC:FILEPATH=//p' "$build/CMakeCache.txt")")
  cuda=${cuda%/bin/nvcc}/lib64
  cuobjdump=$peers/cuda-13/bin/cuobjdump
  if [[ ! -e $cuda/libcublasLt.so || ! -e $cuobjdump ]]; then
    echo "== Nothing on GPU code: that needs the CUDA toolkit with cuBLAS, and conda-forge's cuobjdump"
    return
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
}
