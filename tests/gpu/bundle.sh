#!/usr/bin/env bash
# bundle.sh BUILD_DIR DIRECTORY: gathers all that check.sh needs, for a machine that can install nothing.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
build=$(realpath "$1")
bundle=$(realpath -m "$2")
[[ -e $build/stage/lib/jobwake/libjobwake_cuda.so ]] ||
  { echo "bundle.sh: this build has no tracer, because CUPTI's headers were not found" >&2 && exit 1; }
[[ ! -e $bundle || -e $bundle/check.sh ]] || { echo "bundle.sh: $bundle is something else" >&2 && exit 1; }
rm -rf "$bundle"
mkdir -p "$bundle"/{programs,prefix/lib/carried}
cp "$here/check.sh" "$build/tests/gpu/gpu_tests" "$bundle"
cp "$here"/../programs/{burn.h,gpu_steps.py,gpu_work.cpp,kernels.cu,rival_profiler.cpp,spin.cu,torch_step.py,training.py} "$bundle/programs"
cmake --install "$build" --strip --prefix "$bundle/prefix" >/dev/null
rm "$bundle"/prefix/lib/jobwake/{spank_jobwake.so,jobwake-mail}
strip "$bundle/gpu_tests"

# Only the programs get the carried libraries. What is loaded into a job needs just the C and C++ runtimes.
carried=$bundle/prefix/lib/carried
for program in "$bundle/gpu_tests" "$bundle"/prefix/bin/* "$bundle"/prefix/lib/jobwake/jobwake-*; do
  ldd "$program" | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|gcc_s|stdc\+\+)\.so/ {print $3}' | xargs -r cp -L -t "$carried"
  patchelf --force-rpath --set-rpath "\$ORIGIN/$(realpath --relative-to="${program%/*}" "$carried")" "$program"
done
echo "Copy $bundle ($(du -sh "$bundle" | cut -f1)) to a machine with a GPU and nvcc, and run its check.sh."
