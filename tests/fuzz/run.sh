#!/usr/bin/env bash
# run.sh FUZZ_BUILD TEST_BUILD SECONDS [PARSER...]: fuzzes each parser for so long, one on each CPU at a time.
# The corpus and each input that fails stay in FUZZ_BUILD/corpus; such an input belongs in tests/fuzz/found once it is mended.
set -euo pipefail

build=$(realpath "$1")
programs=$(realpath "$2")/tests/programs
jobwake=$(realpath "$2")/stage/bin/jobwake
seconds=$3
parsers=("${@:4}")
((${#parsers[@]} > 0)) || parsers=(recording fatbin cubin descriptor option job_id words script rules line object)
source=$(realpath "$(dirname "$0")/../..")

sow() {
  local text file
  mkdir -p recording fatbin cubin descriptor option job_id words script rules line object
  cp "$source"/tests/fixtures/format-*/*.jwk recording
  for text in "$programs/fibers crash" "$programs/crashes segv" "python3 -c 1/0" "$programs/own_jit none" "timeout 3 mpirun --oversubscribe -n 4 $programs/messages_openmpi mismatch"; do
    # shellcheck disable=SC2086
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 JOBWAKE_STORE=$PWD/store "$jobwake" run -- $text &>/dev/null || true
  done
  for file in store/*/*/*/*.jwk recording/*.jwk; do zstd -dcq "$file" >"$(mktemp -p recording)"; done
  if [[ -e $programs/spin.cubin ]]; then
    cp "$programs/spin.cubin" cubin
    "$jobwake" cubins --extract cubin "$programs/kernels" >/dev/null
    for text in none speed size; do
      nvcc -fatbin -arch=sm_90 --compress-mode=$text -Xfatbin -compress-all -o fatbin/$text "$source/tests/programs/spin.cu"
    done
    nvcc -c -arch=sm_90 -o fatbin/object.o "$source/tests/programs/spin.cu"
    ar rc fatbin/archive fatbin/object.o
  fi
  printf '__CLANG_OFFLOAD_BUNDLE__\1\0\0\0\0\0\0\0' >fatbin/bundle
  cp "$source"/share/runtimes/*.toml "$source/config/jobwake.example.toml" descriptor
  for text in off hz=500,gpu source=signal,inject=off hold=start,hold-ranks=0-3,7,hold-timeout=60 hold=abort; do printf %s $text >"$(mktemp -p option)"; done
  for text in 123 123.0 123.batch 123_4 123+1.2 run-77 last 'n[01-04,7],gpu[1-2]x[3-4]'; do printf %s "$text" >"$(mktemp -p job_id)"; done
  python3 -c 'try: open("/none?token=3")
except OSError: {}[1]' 2>words/python || true
  sed -n "s/^pattern = '\(.*\)'$/\1/p" "$source"/share/causes/*.toml | split -l 1 - words/
  cp "$source/tests/demo.sh" "$source/tests/guest.sh" script
  for file in "$source"/share/{causes,frames}/*.toml; do split -l 24 "$file" "rules/${file##*/}"; done
  for text in _ZNSt6vectorIiSaIiEE9push_backERKi _RNvNtCs1234_4core3fmt5write _ZN4core3fmt5write17h0123456789abcdefE \
    _X4parkFv___1 __weather_MOD_winds '7f0010 2c void Spin.main()' \
    '[2026-12-31T23:59:59.123] *** STEP 1.0 ON n1 CANCELLED AT 1 DUE TO TIME LIMIT ***'; do
    printf %s "$text" >"$(mktemp -p line)"
  done
  gcc -c -O2 -o object/unplaced.o "$source/tests/programs/python_callee.c"
  objcopy --change-section-address .text=0x1000 --change-section-address .eh_frame=0x2000 object/unplaced.o object/placed.o
  for text in gnu sysv; do
    gcc -shared -s -nostartfiles -Wl,--hash-style=$text,-z,noseparate-code -o object/$text.so object/unplaced.o
  done
  rm -r store
}

mkdir -p "$build/corpus"
cd "$build/corpus"
[[ -d job_id ]] || sow
export UBSAN_OPTIONS=print_stacktrace=1
# shellcheck disable=SC2016
printf '%s\n' "${parsers[@]}" | xargs -P "$(nproc)" -I{} bash -c '
  status=0
  PARSER=$0 "$1" -max_total_time="$2" -timeout=20 -rss_limit_mb=2560 -artifact_prefix="$0-" "$0" &>"$0.log" || status=1
  echo "$0: $(grep -aE "^#[0-9]+.DONE|^SUMMARY|Test unit written" "$0.log")"
  exit $status' {} "$build/tests/fuzz/fuzzer" "$seconds"
