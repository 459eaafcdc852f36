# shellcheck shell=bash disable=SC2154
# What profiling costs a job, beside perf and gperftools. run.sh reads this file.

bench_work=$build/tests/programs/bench_work
profiler=$(gcc -print-file-name=libprofiler.so.0)
collector="^$build/stage/lib/jobwake/jobwake-collector collect"

# cpu_rate PATTERN SECONDS: microseconds of CPU time a second that the matching processes take from now on; 0 if there is none.
cpu_rate() {
  local pid files=(/dev/null) before start=$EPOCHREALTIME
  for pid in $(pgrep -f "$1"); do files+=("/proc/$pid"/task/*/schedstat); done
  before=$(awk '{ sum += $1 } END { printf "%.0f", sum }' "${files[@]}")
  sleep "$2"
  calculate %.0f "($(awk '{ sum += $1 } END { printf "%.0f", sum }' "${files[@]}") - $before) / 1000 / ($EPOCHREALTIME - $start)"
}

unwinding() {
  echo "== Unwinding one stack"
  "$build/tests/bench/unwind_bench" 2>/dev/null
}

per_sample() {
  # At a lower rate the tick's own cost drowns the samples'. gperftools gets above the tick only with its real-time timer.
  # `interrupt` is the kernel's least: perf's timer, with no registers and no stack.
  local hz=1000 depth tool helper
  local -A launchers=([plain]=env [gperftools]="env LD_PRELOAD=$profiler CPUPROFILE=cpu.prof CPUPROFILE_REALTIME=1 CPUPROFILE_FREQUENCY=$hz"
    [interrupt]="perf record -q -e task-clock -F $hz -o $work/perf.data --"
    [perf]="perf record -q -e task-clock -F $hz --call-graph dwarf -o $work/perf.data --" [jobwake]="jobwake run --hz $hz --")
  echo "== Microseconds for a sample at $hz Hz: the program's pauses above the plain run's, and the CPU time of the tool's own process"
  for depth in 30 100; do
    for _ in 1 2 3 4 5; do
      for tool in plain interrupt gperftools perf jobwake; do
        ${launchers[$tool]} "$bench_work" deep $depth 3 >pauses 2>/dev/null &
        sleep 2.2
        helper=$(cpu_rate "$collector|^perf record .* -o $work/" 2.5)
        wait $!
        echo "$tool $(cat pauses) $helper"
      done
    done | awk -v hz=$hz '
      $1 == "plain" { plain = $2 }
      { print $1, ($1 == "plain" ? $2 : $2 - plain) / hz + $3 / hz, $3 / hz }' | sort -k1,1 -k2n | awk -v depth=$depth '
      { each[$1] = each[$1] sprintf(" %.1f", $2) }
      ++rounds[$1] == 3 { median[$1] = $2; own[$1] = $3 }
      END { for (tool in each) printf "depth %d, %s: %.1f, of which its own process %.1f; %.2f of gperftools; rounds%s\n",
        depth, tool, median[tool], own[tool], median[tool] / median["gperftools"], each[tool] }'
  done
}

lammps() {
  local lmp=(lmp -in in.melt -log none) steady
  melt 'timer timeout 30 every 10\nrun 1000000'
  echo "== LAMMPS on two ranks for 30 s, at 101 Hz"
  speed() { sed -n "s/^Performance:.* \([0-9.]* timesteps.s\).*/$1: \1/p"; }
  mpirun -n 2 "${lmp[@]}" | speed plain
  jobwake run -- mpirun -n 2 "${lmp[@]}" 2>/dev/null | speed jobwake &
  sleep 10
  steady=$(cpu_rate "$collector" 18)
  wait $!
  perf record -q -e task-clock -F 101 --call-graph dwarf -o perf.data -- mpirun -n 2 "${lmp[@]}" | speed perf
  # shellcheck disable=SC2016
  mpirun -n 2 bash -c 'LD_PRELOAD=$0 CPUPROFILE=lammps.prof CPUPROFILE_FREQUENCY=101 exec "$@"' "$profiler" "${lmp[@]}" 2>/dev/null | speed gperftools
  mpirun -n 2 "${lmp[@]}" | speed "plain again"
  calculate "The collector in its steady state: %.3f%% of the job's CPU time" "$steady / 2e4"
  jobwake report last | grep -E 'complete paths|Cost'
  calculate "perf.data has $(stat -c %s perf.data) bytes, %.0f times the recording" "$(stat -c %s perf.data) / $(report_value recording_bytes)"
  echo "== Reports of those, with lines and inlined frames; google-pprof reads one rank"
  local profiles=(lammps.prof*)
  hyperfine --style basic --warmup 1 --runs 3 'jobwake report last' 'perf report --stdio --inline' "google-pprof --text --lines $(command -v lmp) ${profiles[0]}"
}

mpi_calls() {
  local mpi ranks mode
  echo "== Nanoseconds for a call of MPI, with mpi=off and without; the least of three runs"
  for mpi in openmpi mpich; do
    for ranks in 1 2; do
      for mode in off on off on off on; do
        jobwake run --mpi $mode -- mpirun.$mpi -n $ranks "$peers/tests/programs/bench_mpi_$mpi" 2>/dev/null | sed "s/^/$mode /"
      done
    done | awk -v mpi=$mpi '!(($1, $2) in least) || $3 < least[$1, $2] { least[$1, $2] = $3; names[$2] }
      END { for (name in names) printf "%s, %s: %d off, %d on, %d more\n", mpi, name, least["off", name], least["on", name],
        least["on", name] - least["off", name] }'
  done
  echo "== Time steps a second of LAMMPS on two ranks"
  melt 'timer timeout 8 every 10\nrun 1000000'
  for mode in off on off on off on; do
    jobwake run --mpi $mode -- mpirun -n 2 lmp -in in.melt -log none 2>/dev/null | sed -n "s/^Performance:.* \([0-9.]*\) timesteps.s.*/$mode: \1/p"
  done
}

crowd() {
  echo "== 128 computing ranks with 1,024 mostly blocked threads on one node"
  slurm srun -N1 -n128 -O --profile-calls "$bench_work" crowd 40 2>/dev/null &
  sleep 20
  calculate "The collector in its steady state: %.2f%% of one core" "$(cpu_rate "$collector" 15) / 1e4"
  wait $!
  jobwake report last | grep -E 'complete paths|Cost'
}

start_and_end() {
  echo "== Starting and ending a step"
  compare 'srun true' 'srun --profile-calls true'
}

short_processes() {
  local loop way
  local -A loops=([shell]='for ((i = 0; i < 400; i++)); do /bin/true; done'
    [fork]="$build/tests/programs/bench_starts 1500" [exec]="$build/tests/programs/bench_starts 400 /bin/true")
  local -A launchers=([empty]="env LD_PRELOAD=$work/empty.so" [events]="jobwake run --inject off -- env LD_PRELOAD=$work/empty.so"
    [perf]="jobwake run --" [signal]="jobwake run --source signal --")
  gcc -shared -x c /dev/null -o empty.so
  echo "== CPU time of loops of short processes, as ratios within each round"
  # `empty` has an empty preloaded library, and `events` has perf's events too.
  # One CPU keeps the cost of waking another out of the figures.
  for loop in shell fork exec; do
    for _ in {1..41}; do
      for way in empty events perf signal; do
        echo "$way $(${launchers[$way]} taskset -c 0 bash -c "TIMEFORMAT='%3U %3S'; { time ${loops[$loop]}; } 2>&1" 2>/dev/null)"
      done
    done | awk '{ cpu[$1] = $2 + $3 }
      $1 == "signal" { print "events/empty", cpu["events"] / cpu["empty"]; print "perf/events", cpu["perf"] / cpu["events"]
        print "perf/empty", cpu["perf"] / cpu["empty"]; print "signal/empty", cpu["signal"] / cpu["empty"] }' |
      sort -k1,1 -k2n | awk -v loop=$loop '
      { ratios[++rounds[$1]] = $2 }
      rounds[$1] == 41 { printf "%s loop, %s: %.3f, with quartiles of %.3f and %.3f\n", loop, $1, ratios[21], ratios[11], ratios[31] }'
  done
}

large_node() {
  local way creation="taskset -c 0 $build/tests/programs/bench_creation"
  # shellcheck disable=SC2016
  local own_group='/sys/fs/cgroup$(sed -n s/^0:://p /proc/self/cgroup)'
  local -A ways=([plain]=$creation [inherited_2]="jobwake run --config few.toml -- $creation"
    [inherited_256]="jobwake run --config few.toml -- $creation 1 254 inherited"
    [forwarded_256]="jobwake run --config many.toml -- $creation 1 254 $own_group")
  echo "== Microseconds to create and end a thread, and a process, with the events of 2 and of 256 CPUs; medians of 11"
  ((EUID == 0)) || { echo "This needs root." && return; }
  printf '%s\n' "$(<jobwake.toml)" '[collector]' 'max_inherited_events = 8192' >few.toml
  printf '%s\n' "$(<jobwake.toml)" '[collector]' 'max_inherited_events = 0' >many.toml
  for _ in {1..11}; do
    for way in "${!ways[@]}"; do
      "$tests/support/in_step_cgroup.sh" bash -c "${ways[$way]}" 2>/dev/null |
        awk -v way="$way" '{ print "thread", way, $1; print "process", way, $2 }'
    done
  done | sort -k1,1 -k2,2r -k3n | awk '++rounds[$1, $2] == 6 { if ($2 == "plain") plain = $3
    printf "%s, %s: %.1f, %.2f times the plain one\n", $1, $2, $3, $3 / plain }'
}

growth() {
  local seconds spool size
  echo "== A run ten times as long"
  for seconds in 15 150; do
    jobwake run -- "$bench_work" deep 30 $((seconds - 2)) &>/dev/null &
    spool=0
    while kill -0 $! 2>/dev/null; do
      size=$(find spool -name '*.jwk' -printf '%s\n' 2>/dev/null | sed -n 1p || true)
      spool=$((${size:-0} > spool ? size : spool))
      sleep 0.2
    done
    echo "$seconds s: recording $(report_value recording_bytes), spool $spool, memory $(report_value collector_peak_rss_bytes) bytes"
  done
}

large_frames() {
  local stacks=$peers/tests/programs/stacks
  echo "== Frames larger than the stack copy"
  gfortran -O2 -g -fno-inline -o forecast "$tests/programs/automatic_arrays.f90"
  jobwake run -- ./forecast 2>/dev/null
  jobwake report last | grep -E 'winds|tides|complete paths|Cost'
  echo "== Frames of 200 KB whose callers change every 100 us, at 1,000 Hz"
  # judge TOOL: reads stacks, each with its weight as the last word.
  judge() {
    awk -v tool="$1" '/large_frame.*_leaf/ { all += $NF }
      /main.*;left[<;].*left_leaf|main.*;right[<;].*right_leaf/ { true += $NF }
      /;left[<;].*right_leaf|;right[<;].*left_leaf/ { invented += $NF }
      END { printf "%s: %.1f%% true, %.2f%% invented\n", tool, 100 * true / all, 100 * invented / all }'
  }
  jobwake run --hz 1000 -- "$stacks" changing 2>/dev/null
  jobwake export last --metric cpu | judge jobwake
  LD_PRELOAD=$profiler CPUPROFILE=cpu.prof CPUPROFILE_REALTIME=1 CPUPROFILE_FREQUENCY=1000 "$stacks" changing 2>/dev/null
  google-pprof --collapsed "$stacks" cpu.prof 2>/dev/null | judge gperftools
}

deep_recursion() {
  local depth
  echo "== Recursion for 20 s at 101 Hz. The pauses are microseconds a second; gperftools keeps only a path's inner end"
  for depth in 3000 9000; do
    echo "$depth deep, pauses: $("$bench_work" deep $depth 3) plain," \
      "$(LD_PRELOAD=$profiler CPUPROFILE=cpu.prof CPUPROFILE_FREQUENCY=101 "$bench_work" deep $depth 3 2>/dev/null) gperftools," \
      "$(jobwake run -- "$bench_work" deep $depth 18 2>/dev/null) jobwake"
    jobwake report last | grep -E 'complete paths|Cost'
  done
}

pytorch() {
  local python=$peers/pytorch/bin/python3
  echo "== PyTorch on one CPU for 30 s, with its import"
  jobwake run -- "$python" "$tests/programs/torch_bench.py" 30 2>/dev/null
  jobwake report last | grep -E 'complete paths|Cost'
  "$python" "$tests/programs/torch_bench.py" 30 &
  TIMEFORMAT='py-spy --nonblocking: %U s of CPU time, and %S s in the kernel'
  time "$peers/py-spy/bin/py-spy" record --nonblocking -r 101 -d 29 -f raw -o spied -p $! >/dev/null
  wait $!
}

python_thread() {
  local ours theirs loop='import time
end = time.time() + 12
while time.time() < end: sum(i * i for i in range(200))'
  echo "== One busy thread of Python at 101 Hz"
  jobwake run -- /usr/bin/python3 -c "$loop" 2>/dev/null &
  sleep 4
  ours=$(cpu_rate "$collector" 7)
  wait $!
  "$peers/py-spy/bin/py-spy" record --nonblocking -r 101 -f raw -o "$work/spied" -- /usr/bin/python3 -c "$loop" >/dev/null &
  sleep 4
  theirs=$(cpu_rate "^$peers/py-spy/bin/py-spy .* $work/spied" 7)
  wait $! || true
  calculate "The collector takes $ours us a second, and py-spy --nonblocking $theirs: %.2f of it" "$ours / $theirs"
}
