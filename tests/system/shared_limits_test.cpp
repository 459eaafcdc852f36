// The limits that the collector shares with the job: its memory cgroup, and its user's locked memory.

#include <fmt/format.h>

#include "tests/support/cluster.hpp"

namespace jobwake::test {

class MemoryLimit : public Sandbox {
 protected:
  void SetUp() override {
    ONLY_AS_ROOT();
    const std::string parent =
        version_1_ ? "/sys/fs/cgroup/memory$(sed -n 's/.*:memory://p' /proc/self/cgroup)" : "/sys/fs/cgroup";
    group_ = fmt::format("{}/{}", parent, root_.path().filename().native());
    if (run("mkdir " + group_).status != 0) GTEST_SKIP() << "cannot make a memory cgroup";
    output(fmt::format("echo 200M >{}/{}", group_, version_1_ ? "memory.limit_in_bytes" : "memory.max"));
  }
  void TearDown() override {
    if (IsSkipped()) return;
    EXPECT_EQ(output(fmt::format("grep 'oom_kill ' {}/{}", group_,
                                 version_1_ ? "memory.oom_control" : "memory.events")),
              "oom_kill 0\n");
    EXPECT_TRUE(eventually([&] { return run("rmdir " + group_).status == 0; }));
  }

  Outcome profile(const std::string& command) const {
    return run(fmt::format("echo $$ >{}/cgroup.procs; exec jobwake run -- {}", group_, command));
  }
  void expect_exact_crash(const Outcome& outcome) const {
    EXPECT_THAT(outcome.err, Not(HasSubstr("the collector stopped")));
    EXPECT_EQ(diagnosis()["culprits"][0]["place"]["line"], line_of("heavy.c", "/* fault */")) << outcome.err;
  }

 private:
  bool version_1_ = fs::exists("/sys/fs/cgroup/memory");
  std::string group_;
};

TEST_F(MemoryLimit, ThatIsNearStillLeavesTheCrashsLine) {
  expect_exact_crash(profile(program("heavy") + " fill_and_crash 188"));
  EXPECT_NEAR(folded("last --metric cpu").seconds("fill_and_crash;burn"), 0.5, 0.1);
}

TEST_F(MemoryLimit, ThatOnlyTheKernelsCachesReachIsNoReasonToLeave) {
  expect_exact_crash(profile(program("heavy") + " miss_files_and_crash 600000"));
}

TEST_F(MemoryLimit, ThatAJobRushesAtCostsNoKill) {
  EXPECT_EQ(profile(program("heavy") + " fill_quickly 196").out, "survived\n");
}

TEST_F(MemoryLimit, ThatAJobNeedsAllOfIsLeftToIt) {
  const Outcome outcome = profile(program("heavy") + " fill_to_the_brim 198");
  EXPECT_EQ(outcome.out, "survived\n");
  EXPECT_THAT(outcome.err, HasSubstr("to leave its memory to a job at its limit"));
  EXPECT_GT(folded().seconds("fill_to_the_brim"), 0.3);
}

/// The allowance is a user's on the whole machine, so each test has a user of its own.
class LockedMemory : public Cluster {
 protected:
  void SetUp() override { ONLY_AS_ROOT(); }

  static std::string perf_record() {
    return "bash -c 'ulimit -l 64; perf record -q -o /dev/null -e cpu-clock:u true'";
  }
};

TEST_F(LockedMemory, ThatPerfMayHaveIsLeftToAJobOfSrun) {
  start_cluster();
  // A site's kernel may refuse perf to all users.
  if (as_a_site()) output("sysctl kernel.perf_event_paranoid=2");
  const Outcome outcome = run(as_user("games") + "srun --profile-calls " + perf_record());
  if (as_a_site()) output("sysctl kernel.perf_event_paranoid=3");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(report()["coverage"]["source"], "perf");
}

TEST_F(LockedMemory, ThatPerfMayHaveIsLeftToALocalRun) {
  const std::string profiled = as_user("news") + "jobwake run -- " + perf_record();
  output("ulimit -l 8192; " + profiled);
  EXPECT_EQ(report()["coverage"]["source"], "perf");
  output("ulimit -l 64; " + profiled);
  EXPECT_EQ(report()["coverage"]["source"], "signal");
}

}  // namespace jobwake::test
