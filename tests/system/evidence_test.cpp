// Samples and failures survive bursts of threads, a stopped collector and a spool that is cleaned.

#include <fmt/format.h>

#include <csignal>

#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class Evidence : public Sandbox {
 protected:
  /// The program's four threads use 2 s by their own CPU clocks.
  void expect_later_work() const {
    const Folded cpu = folded("last --metric cpu");
    EXPECT_NEAR(cpu.seconds("afterwards;burn"), 2, 0.3) << cpu.text();
  }
  static void await_start(const Started& job) {
    ASSERT_TRUE(eventually([&] { return job.out() == "started\n"; })) << job.err();
  }
  void await_file(const std::string& name) const {
    ASSERT_TRUE(eventually([&] { return fs::exists(work() / name); }));
  }
};

TEST_F(Evidence, AfterABurstOfThreadsOrProcessesIsWhole) {
  for (const char* burst : {"burst_of_threads 15000", "burst_of_processes 1500"}) {
    SCOPED_TRACE(burst);
    output("jobwake run -- " + program("heavy") + " " + burst);
    expect_later_work();
  }
}

TEST_F(Evidence, OfThreadsWhoseStartWasLostIsWhole) {
  Started job(in_context("exec jobwake run -- taskset -c 0 " + program("heavy") + " work_on_cue 1000"));
  await_start(job);
  const pid_t stopped = collector_pids().at(0);
  ::kill(stopped, SIGSTOP);
  output("touch go");
  await_file("waiting");
  ::kill(stopped, SIGCONT);
  output("touch go_on");
  job.wait();
  expect_later_work();
  EXPECT_GT(report()["coverage"]["lost_samples"], 20);
}

TEST_F(Evidence, ThatIsLostIsCountedThoughTheJobNeverRunsAgain) {
  Started job(in_context("exec jobwake run --hz 1000 -- sh -c 'echo started; " + program("heavy") +
                         " work_on_cue 0 >/dev/null; touch done'"));
  await_start(job);
  const pid_t stopped = collector_pids().at(0);
  ::kill(stopped, SIGSTOP);
  output("touch go go_on");
  await_file("done");
  ASSERT_TRUE(eventually([&] { return run(fmt::format("pgrep -P {}", job.pid())).status != 0; }));
  ::kill(stopped, SIGCONT);
  job.wait();
  const Json coverage = report()["coverage"];
  EXPECT_GT(coverage["lost_samples"].get<int>() + coverage["samples"].get<int>(), 1900);
}

TEST_F(Evidence, SurvivesASpoolThatIsEmptied) {
  // The last leaves the user no spool at all.
  for (const char* cleaning : {"rm ../spool/*/*", "rm -r ../spool/*", "rm -r ../spool; touch ../spool"}) {
    SCOPED_TRACE(cleaning);
    const Outcome outcome = run(fmt::format("jobwake run -- sh -c '{0} exec_work; {1}; {0} exec_work'",
                                            program("behaviours"), cleaning));
    EXPECT_NEAR(folded("last --metric cpu").seconds("exec_work;burn"), 0.8, 0.1);
    EXPECT_THAT(outcome.err, Not(HasSubstr("ends early")));
  }
}

TEST_F(Evidence, IsBackInAnEmptiedSpoolBeforeTheCollectorIsKilled) {
  Started job(in_context("exec jobwake run -- " + program("behaviours") + " forever"));
  ASSERT_TRUE(eventually([&] { return std::atof(read_text(work() / "progress.0").c_str()) > 1; }));
  output("rm -r ../spool/*");
  ASSERT_TRUE(eventually([&] { return run("ls ../spool/*/*.jwk").status == 0; }));
  ::kill(collector_pids().at(0), SIGKILL);
  ::kill(job.pid(), SIGTERM);
  job.wait();
  EXPECT_GT(folded().seconds("main;forever"), 0.8);
}

using Execs = Sandbox;

TEST_F(Execs, FromAnotherThreadOfALargeProcessAreFollowed) {
  write_text(work() / "launch.py", R"(import os, sys, threading, time
held = b"x" * (2 << 30)
def start():
    time.sleep(0.3)
    os.execv(sys.argv[1], sys.argv[1:])
threading.Thread(target=start).start()
time.sleep(60))");
  output("jobwake run -- /usr/bin/python3 launch.py " + program("split") + " 1 0");
  EXPECT_GT(folded().seconds("main;phase_a;burn"), 0.4);
  EXPECT_EQ(report()["coverage"]["lost_samples"], 0);
}

}  // namespace jobwake::test
