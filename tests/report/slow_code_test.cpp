// Why code was slow: from real programs, their near twins, and the same after the advice.

#include "tests/support/advised.hpp"

namespace jobwake::test {

using SlowCode = Advised;

TEST_F(SlowCode, ByAMutexHasTheWaitingLineAndTheHolders) {
  output("jobwake run -- " + habit("mutex 1"));
  const Json found = finding("lock_wait");
  EXPECT_EQ(found["cause"], "mutex");
  EXPECT_EQ(found["place"]["line"], line("locks the mutex"));
  EXPECT_THAT(found["evidence"], HasSubstr("its holder mostly ran burn"));
  output("jobwake run -- " + habit("mutex 0"));
  EXPECT_NO_FINDING("lock_wait");
}

TEST_F(SlowCode, ByACriticalSectionIsNoIdleTeam) {
  output("jobwake run -- " + habit("critical 1"));
  const Json found = finding("lock_wait");
  EXPECT_EQ(found["cause"], "openmp");
  EXPECT_NEAR(found["place"]["line"], line("enters"), 1);
  EXPECT_NO_FINDING("idle_threads");
  output("jobwake run -- " + habit("critical 0"));
  EXPECT_NO_FINDING("lock_wait");
}

TEST_F(SlowCode, ByFreshPagesHasTheLineThatTouchesThemUntilMallocKeepsThem) {
  ONLY_AS_ROOT();
  write_settings("[findings]\npage_fault_percent = 10");
  output("jobwake run -- " + habit("allocate"));
  const Json found = finding("page_faults");
  EXPECT_EQ(found["place"]["line"], line("touches"));
  const std::string remedy = "MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=-1";
  EXPECT_THAT(found["next_step"], HasSubstr(remedy));
  output(remedy + " jobwake run -- " + habit("allocate"));
  EXPECT_NO_FINDING("page_faults");
  output("jobwake run -- " + habit("fill_once 64"));
  EXPECT_NO_FINDING("page_faults");
}

TEST_F(SlowCode, ByTheGilIsNotSoInProcessesOrWithoutIt) {
  output("jobwake run -- " + python_habit("threads"));
  const Json found = finding("gil_bound");
  EXPECT_EQ(found["place"]["function"], "score");
  EXPECT_THAT(found["next_step"], HasSubstr("ProcessPoolExecutor"));
  for (const char* twin : {"processes", "threads_without_gil"}) {
    output("jobwake run -- " + python_habit(twin));
    EXPECT_NO_FINDING("gil_bound");
  }
}

TEST_F(SlowCode, ByItsLoaderIsToldToUseMoreWorkers) {
  ONLY_IN_FULL_TESTS();
  write_settings("[findings]\ninput_percent = 25");
  start_cluster();
  for (const char* workers : {"0", "1"}) {
    output("srun -c4 --profile-calls " + python_habit(std::string("train ") + workers));
    const Json found = finding("input_starved");
    EXPECT_EQ(found["place"]["line"], line_of("slow_habits.py", "# asks"));
    EXPECT_THAT(found["evidence"], HasSubstr("augment (slow_habits.py:"));
    EXPECT_THAT(found["next_step"], HasSubstr("num_workers=4"));
    EXPECT_NO_FINDING("unused_cpus");
  }
  output("srun -c4 --profile-calls " + python_habit("train 4"));
  EXPECT_NO_FINDING("input_starved");
}

TEST_F(SlowCode, WithoutOptimizationIsKnownOnlyByRecordedFlags) {
  const auto run_built = [&](const std::string& compiler) {
    output(fmt::format("{} -o built {} && jobwake run -- ./built 1.2 0", compiler,
                       program_source("split.c").native()));
  };
  for (const char* compiler : {"gcc -g", "clang -g -O2 -O0 -grecord-command-line"}) {
    run_built(compiler);
    EXPECT_THAT(finding("unoptimized_build")["summary"], HasSubstr("the code of split.c")) << compiler;
  }
  for (const char* compiler : {"gcc -O2 -g", "clang -g"}) {
    run_built(compiler);
    EXPECT_NO_FINDING("unoptimized_build");
  }
}

TEST_F(SlowCode, ThatGrowsIsNamedAndCodeThatChangesOnceIsNot) {
  output("jobwake run --hz 500 -- " + habit("growing"));
  EXPECT_EQ(finding("slowing_down")["place"]["line"], line("searches"));
  for (const char* twin : {"constant", "jumping"}) {
    output("jobwake run --hz 500 -- " + habit(twin));
    EXPECT_NO_FINDING("slowing_down");
  }
}

TEST_F(SlowCode, ByTooManyThreadsHasWhatStartedThem) {
  output("jobwake run -- taskset -c 0 env OMP_NUM_THREADS=3 " + habit("openmp"));
  const Json found = finding("too_many_threads");
  EXPECT_THAT(found["summary"], HasSubstr("OpenMP started them, with OMP_NUM_THREADS=3."));
  EXPECT_THAT(found["next_step"], StartsWith("Set OMP_NUM_THREADS=1,"));
  output("jobwake run -- taskset -c 0 env OMP_NUM_THREADS=1 " + habit("openmp"));
  EXPECT_NO_FINDING("too_many_threads");
  output("OMP_NUM_THREADS=3 jobwake run -- taskset -c 0 " + habit("threads 3"));
  EXPECT_THAT(finding("too_many_threads")["summary"], HasSubstr("slow_habits started them."));
  EXPECT_THAT(finding("too_many_threads")["next_step"], Not(HasSubstr("OMP_NUM_THREADS")));
}

TEST_F(SlowCode, ByTheThreadsOfPyTorchHasTheVariableThatItObeys) {
  ONLY_IN_FULL_TESTS();
  output("MKL_NUM_THREADS=4 OMP_NUM_THREADS=1 jobwake run -- taskset -c 0 " + python_habit("multiply"));
  const Json found = finding("too_many_threads");
  EXPECT_THAT(found["summary"], HasSubstr("PyTorch started them, with MKL_NUM_THREADS=4."));
  EXPECT_THAT(found["next_step"], StartsWith("Set MKL_NUM_THREADS=1,"));
  output("MKL_NUM_THREADS=1 OMP_NUM_THREADS=1 jobwake run -- taskset -c 0 " + python_habit("multiply"));
  EXPECT_NO_FINDING("too_many_threads");
}

TEST_F(SlowCode, ByACpuQuotaIsNotBlamedOnNeighbours) {
  if (::geteuid() != 0 || !fs::exists("/sys/fs/cgroup/cpu/cpu.cfs_quota_us"))
    GTEST_SKIP() << "needs root and cgroups of version 1";
  write_text(work() / "within.sh", R"(
    group=/sys/fs/cgroup/cpu$(sed -n 's/^[0-9]*:cpu\(,cpuacct\)\?://p' /proc/self/cgroup)/jobwake-test-$$
    mkdir "$group"; echo "$1" >"$group/cpu.cfs_quota_us"; shift
    bash -c 'echo $$ >"$0/cgroup.procs"; exec jobwake run -- "$@"' "$group" "$@"
    rmdir "$group")");
  output("bash within.sh 30000 " + habit("threads 2"));
  const Json found = finding("node_pressure");
  EXPECT_EQ(found["cause"], "cpu_quota");
  EXPECT_THAT(found["evidence"], HasSubstr("a quota of 0.3 CPUs"));
  EXPECT_THAT(report()["findings"].dump(), Not(HasSubstr("waiting_for_cpu")));
  output("bash within.sh 300000 " + habit("steady"));
  EXPECT_NO_FINDING("node_pressure");
}

TEST_F(SlowCode, OfAWorkflowIsToldByProgram) {
  output(
      "jobwake run -- sh -c 'seq 3000000 >list; gzip -9 list; sha256sum list.gz; gzip -d list.gz; sort list "
      "| wc'");
  EXPECT_THAT(report()["headline"], testing::ContainsRegex("(gzip|sort) has [0-9]+% of the CPU time"));
}

TEST_F(SlowCode, IsNotSeenInANumpyScript) {
  output("jobwake run -- " + python_habit("solve"));
  EXPECT_THAT(ids(), IsEmpty()) << output("jobwake report last");
  EXPECT_THAT(report()["next_step"], HasSubstr("start with solve (slow_habits.py:"));
}

}  // namespace jobwake::test
