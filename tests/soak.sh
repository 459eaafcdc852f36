#!/usr/bin/env bash
# soak.sh BUILD_DIR [JOBS] [SEED]: runs many mixed jobs on a private cluster, and kills ranks, collectors and steps at random.
# Fails for a drained node, a changed exit status, a leftover process, spool file or shared memory, or an unreadable recording.
set -euo pipefail

build=$(realpath "$1")
jobs=${2:-500}
seed=${3:-1}
tests=$(dirname "$(realpath "$0")")
programs=$build/tests/programs
work=$(mktemp -d /tmp/jobwake-soak.XXXXXX)
trap '"$tests/cluster.sh" down "$work/cluster"; rm -rf "$work"' EXIT
cd "$work"
chmod 755 .
cmake --install "$build" --prefix prefix >/dev/null
mkdir prefix/etc
printf '[store]\npath = "%s"\nspool = "%s"\n' "$work/store" "$work/spool" >prefix/etc/jobwake.toml
export PATH=$work/prefix/bin:$PATH
unset JOBWAKE_CONFIG JOBWAKE_STORE
slurm() { "$tests/cluster.sh" run "$work/cluster" "$@"; }
fault() { echo "soak: $*" | tee -a faults >&2; }

# hung_job NUMBER SRUN...: each rank holds a gigabyte. Unless another lane kills a collector of its, the hang must survive.
hung_job() {
  local number=$1 job status=0 endings=('' .0)
  shift
  slurm "$@" sh -c "echo \$SLURM_JOB_ID >started.$number; exec $programs/heavy hang 1024" &>"output.$number" &
  until [[ -s started.$number ]]; do sleep 0.05; done
  job=$(<"started.$number")
  until [[ $(grep -c ^started "output.$number") == "$(slurm squeue -h -j "$job" -o %D)" ]]; do sleep 0.2; done
  sleep 5
  slurm scancel "$job${endings[RANDOM % 2]}"
  wait $! || status=$?
  [[ $status =~ ^(137|143)$ ]] || fault "hung job $job ended with $status: $(cat "output.$number")"
  echo "$job" >>hung
}

# one_job NUMBER
one_job() {
  RANDOM=$((seed * 100000 + $1))
  local sources=(perf perf signal) wanted=0 status=0 kind=$((RANDOM % 21 / 2)) victim=$((RANDOM % 6)) job pid command
  local srun=(srun -N$((1 + RANDOM % 2)) "--profile-calls=source=${sources[RANDOM % 3]}")
  case $kind in
    0) command=(true) ;;
    1) command=(sh -c 'sleep 0.3; exit 3') wanted=3 ;;
    2) command=("$programs/fibers" crash) wanted=134 ;;
    3) command=(/usr/bin/python3 "$tests/programs/split.py" called_back) ;;
    4) command=(--mpi=pmix "$programs/mishaps_openmpi" none 0) ;;
    5) command=(sh -c "seq 20 | xargs -n 1 true; sleep 1.2") ;;
    6) command=("$programs/bench_work" crowd 0.3) ;;
    7) srun=(sbatch --quiet -o /dev/null --profile-calls) command=(--wrap 'srun true; sleep 0.2') ;;
    10) hung_job "$1" "${srun[@]}" && return ;;
    *) command=(-K sh -c "echo \$SLURM_JOB_ID \$\$ >>started.$1; exec sleep 100") wanted='137|143' ;;
  esac
  slurm "${srun[@]}" "${command[@]}" &>"output.$1" &
  sleep "0.$((RANDOM % 6))$((RANDOM % 10))"
  if ((victim < 2)); then
    # Of any job of this installation, and perhaps in the middle of its start or end.
    pid=$(pgrep -f "^$work/prefix/lib/jobwake/jobwake-collector collect" | shuf -n 1 || true)
    [[ -z $pid ]] || readlink "/proc/$pid"/fd/* >>killed-jobs || true
    [[ -z $pid ]] || { kill -KILL "$pid" 2>/dev/null && echo collector >>kills; } || true
  fi
  if ((kind > 7)); then
    until [[ -s started.$1 ]] || ! kill -0 $! 2>/dev/null; do sleep 0.05; done
    read -r job pid <"started.$1"
    case $((kind + victim % 2 * 2)) in
      8 | 10) kill -KILL "$pid" && echo rank >>kills ;;
      9) slurm scancel "$job.0" && echo step >>kills ;;
      *) slurm scancel "$job" && echo step >>kills ;;
    esac
  fi
  wait $! || status=$?
  [[ $status =~ ^($wanted)$ ]] || fault "${command[*]} ended with $status, not $wanted: $(cat "output.$1")"
}

touch kills hung killed-jobs
segments_before=$(ipcs -m | wc -l)
"$tests/cluster.sh" up cluster "required $work/prefix/lib/jobwake/spank_jobwake.so"
lanes=5
for ((lane = 0; lane < lanes; lane++)); do
  (for ((number = lane; number < jobs; number += lanes)); do one_job $number; done && touch "done.$lane") &
done
wait
while [[ -n $(slurm squeue -h) ]]; do sleep 1; done

[[ $(find . -maxdepth 1 -name 'done.*' | wc -l) == "$lanes" ]] || fault "not all jobs were run"
[[ $(slurm sinfo -h -o %T) == idle ]] || fault "a node is not idle: $(slurm sinfo -R)"
left=$(pgrep -af "^$work/prefix/") && fault "processes are left: $left"
left=$(find spool -type f -ls | grep .) && fault "spool files are left: $left"
(($(ipcs -m | wc -l) <= segments_before)) || fault "shared memory is left: $(ipcs -m)"
for job in store/*/????-??-??/*; do
  for command in report diagnose; do
    if ! text=$(slurm jobwake $command "$job" 2>&1) || [[ $text == *damaged* ]]; then
      fault "$job is unreadable: $text"
    fi
  done
done
kept=0
while read -r job; do
  ! grep -q "/\.\?$job\.0\." killed-jobs || continue
  text=$(slurm jobwake diagnose "$job")
  if [[ $text == *"while hung"*lock_twice* ]]; then kept=$((kept + 1)); else fault "job $job has lost its hang: $text"; fi
done <hung
echo "soak: $kept of $(wc -l <hung) hung jobs kept their hang; the others' collectors were killed"
echo "soak: $jobs jobs, $(find store -name '*.jwk' | wc -l) recordings; killed:$(sort kills | uniq -c | tr -s ' \n' ' ')"
[[ ! -e faults ]]
