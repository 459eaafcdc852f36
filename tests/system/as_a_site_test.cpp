// What only the guest of ./dev test-site has: cgroup v2, Yama, and a private /tmp for each job.

#include <csignal>

#include "tests/support/cluster.hpp"

namespace jobwake::test {

class AsASite : public Cluster {
 protected:
  void SetUp() override {
    if (!as_a_site()) GTEST_SKIP() << "needs the guest of ./dev test-site";
    start_cluster();
  }
};

TEST_F(AsASite, JobsAreConfinedAndStillProfiled) {
  output("touch /tmp/outside");
  EXPECT_THAT(
      output(
          as_user() +
          "srun --profile-calls sh -c 'cat /proc/self/cgroup /proc/sys/kernel/yama/ptrace_scope; ls /tmp'"),
      testing::MatchesRegex("0::/system.slice/.*/job_1/step_0/user/task_0\n1\n"));
  output(as_user() + "srun --profile-calls sh -c '" + program("split") + " 1 1; true'");
  EXPECT_EQ(report()["coverage"]["source"], "perf");
  EXPECT_GT(folded().seconds("main;phase_a;burn"), 0.4);
  EXPECT_GT(folded().seconds("main;nap"), 0.8) << "Yama must let the collector read a task's child";
  EXPECT_THAT(files_under(spool()), IsEmpty());
}

TEST_F(AsASite, SamplesAreForwardedWithinSlurmsCgroup) {
  write_settings("[collector]\nmax_inherited_events = 0");
  output(as_user() + "srun -n2 --profile-calls sh -c '" + program("split") + " 1 0; true'");
  EXPECT_TRUE(only_recording().progress.value().forwards_samples);
  EXPECT_GT(folded().seconds("main;phase_a;burn"), 0.8);
}

TEST_F(AsASite, ACrashNearTheMemoryLimitHasItsLine) {
  for (const char* mode : {" fill_and_crash 188", " miss_files_and_crash 600000"}) {
    const Outcome outcome = run(as_user() + "srun --mem=200 --profile-calls " + program("heavy") + mode);
    EXPECT_EQ(outcome.status, 128 + SIGSEGV) << outcome.err;
    EXPECT_EQ(diagnosis()["verdict"], "crash") << outcome.err;
    EXPECT_EQ(diagnosis()["culprits"][0]["place"]["line"], line_of("heavy.c", "/* fault */")) << outcome.err;
  }
}

TEST_F(AsASite, ANodesPeakIsThatOfItsCgroupWithItsFilesInMemory) {
  write_text(work() / "watch.sh", R"(
    head -c 50M /dev/zero >/dev/shm/kept-$SLURM_JOB_ID
    "$@" | { read -r; awk '/^(anon|shmem) /{ sum += $2 } END { print sum }' \
      "/sys/fs/cgroup$(cut -d : -f 3 /proc/self/cgroup)/memory.stat"; cat; })");
  for (const char* mode : {" together 100", " half_copied 120", " shared 300"}) {
    const double truth = std::stod(
        output(as_user() + "srun --mem=800 --profile-calls bash watch.sh " + program("appetites") + mode));
    EXPECT_NEAR(report()["ranks"][0]["node_peak_bytes"], truth, 0.05 * truth) << mode;
  }
}

TEST_F(AsASite, SwappingAndThrottlesAreNodePressure) {
  write_text(work() / "within.sh", R"(
    group=/sys/fs/cgroup/limited-$$; mkdir $group; echo "$2" >"$group/$1"; shift 2
    jobwake run -- bash -c 'echo $$ >$0/cgroup.procs; exec "$@"' $group "$@")");
  const auto cause_within = [&](const std::string& limit, const std::string& habit) {
    output(fmt::format("bash within.sh {} {} {}", limit, program("slow_habits"), habit));
    const Json all = report();
    for (const Json& finding : all["findings"]) {
      if (finding["id"] == "node_pressure") return finding["cause"].get<std::string>();
    }
    return std::string();
  };
  EXPECT_EQ(cause_within("cpu.max '30000 100000'", "steady"), "cpu_quota") << output("jobwake report last");
  EXPECT_EQ(cause_within("memory.high 90M", "sweeps 96"), "memory_high") << output("jobwake report last");
  output("mkswap /dev/vda && swapon /dev/vda");
  EXPECT_EQ(cause_within("memory.max 64M", "sweeps 128"), "swap") << output("jobwake report last");
  EXPECT_EQ(cause_within("memory.max 200M", "sweeps 128"), "") << output("jobwake report last");
  output("swapoff /dev/vda");
}

TEST_F(AsASite, TheDoctorFindsTheNodesSound) {
  EXPECT_THAT(output("jobwake doctor --nodes 'n[1-2]'"), HasSubstr("its recording reached the store"));
}

}  // namespace jobwake::test
