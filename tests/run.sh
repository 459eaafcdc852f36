#!/usr/bin/env bash
# run.sh BUILD_DIR [--full] [CTEST_OPTION...]: runs the tests once each, and judges their skips by skips.txt.
# Without --full or options, it leaves out those of variants.txt and quiet.txt.
set -euo pipefail

tests=$(dirname "$(realpath "$0")")
build=$(realpath "$1")
shift
results=$build/results.xml

entries_of() { grep -hv -e '^#' -e '^$' "$@"; }

# numbers GREP_OPTION LIST...: ctest's own patterns have room for nine groups only.
numbers() {
  ctest --test-dir "$build" -N | grep -E "$1" -f <(entries_of "${@:2}") | sed -n 's/^ *Test *#\([0-9]*\):.*/\1/p'
}

run_ctest() {
  ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel 3 --output-junit "$results" "$@"
}

all_but() { run_ctest -I "0,0,0,$(numbers -v "$@" | paste -sd ,)"; }

# Each as NAME: REASON. GoogleTest prints the reason on the line after the word Skipped.
skips() {
  awk -F '"' '/<testcase /{ name = $2 } found { print name ": " $0; found = 0 } /: Skipped$/{ found = 1 }' "$results"
}

check_skips() {
  local unlisted
  unlisted=$(skips | grep -vxEf <(entries_of "$tests/skips.txt")) || return 0
  printf '\nThese skips are not in tests/skips.txt:\n%s\n' "$unlisted" >&2
  [[ -z ${CI:-} ]]
}

# The ticks of all CPUs: those that a hypervisor stole, and those in use.
stolen_and_busy() { awk '/^cpu /{ print $9, $2 + $3 + $4 + $7 + $8 }' /proc/stat; }

# By what others use in a second before the check, and by what was stolen during it.
run_quiet_check() {
  local number=$1 name stolen busy stolen_before busy_before others verdict=passed
  name=$(ctest --test-dir "$build" -N -I "$number,$number" | sed -n 's/^ *Test *#[0-9]*: //p')
  read -r _ busy_before < <(stolen_and_busy)
  sleep 1
  read -r stolen_before busy < <(stolen_and_busy)
  others=$((busy - busy_before)) busy_before=$busy
  if ! run_ctest -I "$number,$number" >"$build/quiet.log" 2>&1; then
    read -r stolen busy < <(stolen_and_busy)
    if ((others > 20 || (stolen - stolen_before) * 100 >= 3 * (busy - busy_before))); then
      verdict="inconclusive, on a busy machine"
    else
      verdict=failed
      cat "$build/quiet.log"
    fi
  elif [[ -n $(skips) ]]; then
    verdict="inconclusive, as $(skips | cut -d : -f 2-)"
  fi
  echo "quiet check $name: $verdict"
  [[ $verdict != failed ]]
}

run_full() {
  local number status=0
  all_but "$tests/quiet.txt" && check_skips || status=1
  # The known answers are statistical, so they must also hold when repeated.
  run_ctest --repeat until-fail:3 -R '/Time\.Splits|SlurmSplit|FirstFailure.IsNamed|/Hang\.O' || status=1
  for number in $(numbers -i "$tests/quiet.txt"); do run_quiet_check "$number" || status=1; done
  return $status
}

if [[ ${1:-} == --full ]]; then
  shift
  export JOBWAKE_FULL_TESTS=1
fi
if (($# > 0)); then
  run_ctest "$@"
elif [[ -n ${JOBWAKE_FULL_TESTS:-} ]]; then
  run_full
else
  echo "Leaving the tests of tests/variants.txt and tests/quiet.txt to --full."
  all_but "$tests/variants.txt" "$tests/quiet.txt"
  check_skips
fi
