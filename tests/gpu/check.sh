#!/usr/bin/env bash
# Tests the GPU tracer on a real GPU, and measures its cost. `./dev gpu-check` makes the directory that it runs
# from. It needs nvcc with CUPTI and NVRTC, and python3 with PyTorch. Arguments go to GoogleTest.
set -euo pipefail

bundle=$(dirname "$(realpath "$0")")
fail() { echo "check.sh: $*" >&2 && exit 1; }
[[ -x $bundle/gpu_tests ]] || fail "run the copy that ./dev gpu-check puts in build/gpu-check"
PATH=$PATH:/usr/local/cuda/bin
command -v nvcc >/dev/null || fail "this machine has no nvcc"
arch=sm_$(nvidia-smi -i 0 --query-gpu=compute_cap --format=csv,noheader | tr -d .) || fail "this machine has no GPU"
nvidia-smi -i 0 --query-gpu=name,driver_version --format=csv,noheader
nvcc --version | grep release

toolkit=$(realpath "$(command -v nvcc)")
export CUDA_HOME=${toolkit%/bin/nvcc} JOBWAKE_GPU_BUNDLE=$bundle
cuda=(-I "$CUDA_HOME/include" -I "$CUDA_HOME/extras/CUPTI/include" -L "$CUDA_HOME/lib64/stubs")
for directory in "$CUDA_HOME"/{,extras/CUPTI/}lib64; do cuda+=(-L "$directory" "-Wl,-rpath,$directory"); done
cd "$bundle/programs"
nvcc -O2 -g -lineinfo -arch="$arch" -o kernels kernels.cu
nvcc -cubin -lineinfo -arch="$arch" -o spin.cubin spin.cu
g++ -std=c++17 -O2 -g -pthread -o gpu_work gpu_work.cpp "${cuda[@]}" -Wl,--enable-new-dtags -lcuda -lnvrtc -ldl
g++ -std=c++17 -O2 -g -shared -fPIC -o librival_profiler.so rival_profiler.cpp "${cuda[@]}" -lcupti

status=0
"$bundle/gpu_tests" --gtest_filter='Tracer.*:OnAGpu.*' "$@" || status=1

store=$(mktemp -d)
trap 'rm -rf "$store"' EXIT
export JOBWAKE_STORE=$store PATH=$bundle/prefix/bin:$PATH

# cost WHAT COMMAND...: the command's last line is a time. The three ways take turns, five times.
cost() {
  local ways=("" "jobwake run --" "jobwake run --gpu --") round way
  for round in 1 2 3 4 5; do
    for way in 0 1 2; do
      # shellcheck disable=SC2086
      ${ways[way]} "${@:2}" 2>"$store/errors" | tail -n 1 >"$store/$way.$round" || fail "$(cat "$store/errors")"
    done
  done
  for way in 0 1 2; do sort -g "$store/$way".? | xargs; done | awk -v what="$1" '
    NR == 1 { plain = $3; printf "%s: %s microseconds (%s to %s)", what, $3, $1, $5 }
    NR == 2 { printf "; sampled, %.2f times that", $3 / plain }
    NR == 3 { printf "; traced, %.2f times\n", $3 / plain }'
}

cost "Launching an empty kernel" ./gpu_work many 200000
cost "A step of PyTorch" python3 torch_step.py
exit $status
