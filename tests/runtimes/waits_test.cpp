// What a blocked thread waits for, and the waits that are no hang.

#include "tests/support/mishap.hpp"

namespace jobwake::test {

using testing::ContainsRegex;

class Waiting : public Mishap {
 protected:
  static std::string python(const std::string& habit, const std::string& interpreter = "/usr/bin/python3") {
    return fmt::format("{} {} {}", interpreter, program_source("waits.py").native(), habit);
  }

  static Json kind_of_cause(const Diagnosed& found) {
    return found["cause"].is_null() ? Json() : found["cause"]["kind"];
  }

  /// The diagnosis after scancel, which must tell the same wait as the live one.
  Diagnosed hung(const std::string& command, int more_seconds = 0) {
    Started job(in_context("srun -n1 --profile-calls " + command));
    await_start(job);
    const std::string id = std::to_string(++jobs_);
    const Diagnosed live = await_hang(id);
    output(fmt::format("sleep {}; scancel {}", more_seconds, id));
    job.wait();
    Diagnosed dead = diagnosis(id);
    EXPECT_THAT(dead.headline(), HasSubstr("while hung")) << live.headline();
    EXPECT_EQ(kind_of_cause(dead), kind_of_cause(live)) << live.headline() << "\n" << dead.headline();
    return dead;
  }

  /// The diagnosis once any hang would be certain.
  Diagnosed healthy(const std::string& command) {
    Started job(in_context("srun -n1 --profile-calls " + command));
    await_start(job);
    const std::string id = std::to_string(++jobs_);
    const double started = diagnosis(id)["job"]["elapsed_seconds"];
    Diagnosed live = await_diagnosis(id, [&](const Diagnosed& each) {
      return each["verdict"] != "running" || each["job"]["elapsed_seconds"] > started + 5;
    });
    EXPECT_EQ(live["verdict"], "running") << live.headline();
    output("scancel " + id);
    job.wait();
    EXPECT_THAT(diagnosis(id).headline(), Not(HasSubstr("hung")));
    return live;
  }

  static void expect_cause(const Diagnosed& found, const std::string& kind, const std::string& marker) {
    ASSERT_FALSE(found["cause"].is_null()) << found.headline();
    EXPECT_EQ(found["cause"]["kind"], kind);
    EXPECT_EQ(found["cause"]["place"]["line"], line_of("waits.py", marker)) << found.headline();
  }

 private:
  int jobs_ = 0;
};

TEST_F(Waiting, ForMutexesInACycleNamesThreadsLocksAndLines) {
  for (const std::string mode : {"opposite", "opposite_with_heartbeat"}) {
    const Diagnosed found = hung(program("locks") + " " + mode);
    EXPECT_EQ(found["hang"]["suspected"], false);
    EXPECT_EQ(found["cause"]["kind"], "deadlock");
    EXPECT_EQ(found["wait_chain"]["cycle_start"], 1);
    EXPECT_EQ(found["wait_chain"]["steps"][0]["waits_for"], "thread_end");
    EXPECT_THAT(found.headline(),
                HasSubstr(fmt::format("in update (locks.cpp:{}), waits for the mutex log_lock, which thread",
                                      line_of("locks.cpp", "// wants the log"))));
    EXPECT_THAT(found.headline(),
                HasSubstr(fmt::format("in flush_log (locks.cpp:{}), waits for the mutex grid_lock",
                                      line_of("locks.cpp", "// wants the grid"))));
  }
}

TEST_F(Waiting, ForAMutexIsNoHangWhileSomethingGoesOn) {
  EXPECT_TRUE(healthy(program("locks") + " slow_holder")["wait_chain"].is_null());
  EXPECT_THAT(healthy("./locks opposite_beside_work").headline(), HasSubstr("This is a deadlock. Thread "));
}

TEST_F(Waiting, ForAPoolSaysHowItsWorkerDied) {
  const Diagnosed crashed = hung(python("crashed_worker"));
  expect_cause(crashed, "worker_died", "# worker crashes");
  crashed.expect_culprit(0, "waits.py", line_of("waits.py", "# maps"));
  EXPECT_THAT(crashed.headline(), HasSubstr("died of SIGSEGV in task"));
  EXPECT_EQ(hung(python("killed_worker"))["wait_chain"]["dead_worker"]["signal"], SIGKILL);
  EXPECT_EQ(hung(python("dead_producer"))["wait_chain"]["dead_worker"]["signal"], SIGSEGV);
}

TEST_F(Waiting, ForAPoolLeadsToItsLivingWorker) {
  const Diagnosed found = hung(python("stuck_worker"));
  EXPECT_EQ(found["wait_chain"]["steps"].back()["place"]["line"], line_of("waits.py", "# worker stuck"));
  EXPECT_THAT(found.headline(), HasSubstr("The child python3"));
  healthy(python("slow_worker"));
  healthy(python("slow_thread_pool"));
}

TEST_F(Waiting, ForASlowWorkerDiffersFromAStuckOneWithoutPythonsFramesToo) {
  const fs::path unread = built("../python-3.14t/bin/python3");
  if (!fs::exists(unread)) GTEST_SKIP() << "needs " << unread << ", which ./dev test installs";
  healthy(python("slow_worker", unread));
  hung(python("stuck_worker", unread));
}

TEST_F(Waiting, ForAWorkerLeadsPastAForkServer) {
  const Diagnosed stuck = hung(python("join_stuck forkserver"));
  EXPECT_THAT(stuck["classes"][0]["frames"].dump(), HasSubstr("join_stuck"));
  EXPECT_EQ(stuck["wait_chain"]["steps"].size(), 2);
  EXPECT_EQ(stuck["wait_chain"]["steps"].back()["place"]["line"], line_of("waits.py", "# starves"));
  expect_cause(hung(python("join_first forkserver")), "deadlock", "# joins");
  EXPECT_THAT(healthy(python("join_slow forkserver")).headline(), Not(HasSubstr("connections")));
}

TEST_F(Waiting, ForASpawnedWorkerBeginsAtItsParent) {
  const Diagnosed stuck = hung(python("join_stuck spawn"));
  EXPECT_THAT(stuck["classes"][0]["frames"].dump(), HasSubstr("join_stuck"));
  EXPECT_EQ(stuck["wait_chain"]["steps"].back()["place"]["line"], line_of("waits.py", "# starves"));
  healthy(python("join_slow spawn"));
}

TEST_F(Waiting, ForAChildWhoseOutputIsNotReadIsADeadlock) {
  const Diagnosed joined = hung(python("join_first"));
  expect_cause(joined, "deadlock", "# joins");
  joined.expect_culprit(0, "waits.py", line_of("waits.py", "# joins"));
  const Json child = joined["classes"][0]["children"][0];
  EXPECT_EQ(child["count"], 1);
  EXPECT_THAT(child["frames"].dump(), Not(HasSubstr("join_first")));

  // The filter takes more CPU time than seq, and less than Python.
  write_text(work() / "filter.sh", "for i in $(seq 30000); do :; done; exec cat");
  const Diagnosed piped = hung("sh -c '" + python("full_pipe") + " | sh filter.sh'");
  expect_cause(piped, "deadlock", "# never reads");
  EXPECT_THAT(piped.headline(),
              ContainsRegex("The child seq .* writes to a pipe that is full, and that rank 0 does not read"));
  healthy(python("slow_child"));
}

TEST_F(Waiting, ForAPipeStaysAHangIfOnlyTheCancelWakesIt) { hung(python("surviving_reader")); }

TEST_F(Waiting, ForAPythonThreadLeadsToIt) {
  EXPECT_EQ(hung(python("stuck_thread"))["wait_chain"]["steps"][1]["place"]["line"],
            line_of("waits.py", "# starves"));
}

TEST_F(Waiting, ForAFileLockNamesItsHolder) {
  Started holder(in_context("exec flock lock sh -c 'echo started; exec sleep 600'"));
  await_start(holder);
  const Diagnosed outside = hung(python("file_lock"));
  expect_cause(outside, "file_locked", "# locks");
  EXPECT_THAT(
      outside.headline(),
      ContainsRegex("the lock on [^ ]*/work/lock, which flock .pid [0-9]+. holds, outside of the step"));
  EXPECT_EQ(outside["hang"]["suspected"], true);

  output("rm lock");
  const Diagnosed inside = hung(python("lock_of_parent"));
  EXPECT_EQ(inside["cause"]["kind"], "deadlock");
  EXPECT_THAT(inside.headline(), HasSubstr("/work/lock, which rank 0 holds"));
}

TEST_F(Waiting, ForAFifoNamesIt) {
  const Diagnosed found = hung(python("fifo"));
  expect_cause(found, "fifo_unopened", "# opens");
  EXPECT_EQ(found["wait_chain"]["steps"][0]["object"], (work() / "results").native());
}

TEST_F(Waiting, ForASlowFileNamesIt) {
  // A lease holds up another's open, as a file server can.
  Started holder(
      in_context("touch lock; exec /usr/bin/python3 -c \"import fcntl, signal, time; "
                 "signal.signal(signal.SIGIO, signal.SIG_IGN);"
                 "file = open('lock'); fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK); print('started', "
                 "flush=True); time.sleep(600)\""));
  await_start(holder);
  EXPECT_THAT(hung(python("file_lock")).headline(),
              ContainsRegex("waits for the file system, on [^ ]*/work/lock"));
}

TEST_F(Waiting, ForAStepsOwnCpusSaysToOverlap) {
  const Diagnosed found = hung("bash -c 'echo started; srun -n1 hostname; true'", 3);
  EXPECT_EQ(found["cause"]["kind"], "step_waits_for_cpus");
  EXPECT_THAT(found["next_step"], HasSubstr("--overlap"));
  EXPECT_THAT(found.headline(), HasSubstr("while step 0 holds them"));
  healthy("bash -c 'srun --overlap --profile-calls=off -n1 sh -c \"echo started; sleep 600\"; true'");
}

TEST_F(Waiting, ForAStepStaysAHangIfSrunHearsOfTheCancelBeforeItsNode) {
  for (const auto& [id, sequel] : {std::pair{"1", "exit $?"}, {"2", "true"}}) {
    Started job(in_context(
        fmt::format("srun -n1 -w n1 --profile-calls bash -c 'echo started; srun -n1 hostname; {}'", sequel)));
    await_start(job);
    await_hang(id);
    output(
        fmt::format("sleep 3; slurmd=$(cat ../cluster/run/n1.lock); kill -STOP $slurmd; scancel {}; sleep 1; "
                    "kill -CONT $slurmd",
                    id));
    EXPECT_THAT(job.wait().err, HasSubstr("already completing"));
    EXPECT_EQ(kind_of_cause(diagnosis(id)), "step_waits_for_cpus") << diagnosis(id).headline();
  }
}

TEST_F(Waiting, InAnIdleEventLoopListsItsCoroutines) {
  for (const std::string version : {"", "9", "10", "12", "13", "14", "15"}) {
    const fs::path interpreter =
        version.empty() ? "/usr/bin/python3" : built("../python-3." + version + "/bin/python3");
    if (!fs::exists(interpreter)) continue;
    SCOPED_TRACE(interpreter);
    const Diagnosed found = hung(python("coroutines", interpreter));
    expect_cause(found, "coroutines_pending", "# consumes");
    EXPECT_THAT(found.headline(), HasSubstr("gather (waits.py:"));
    EXPECT_THAT(output("jobwake diagnose last"), ContainsRegex("Pending coroutines\n(.*\n)* +2  consume "));
  }
}

TEST_F(Waiting, OnATimerOfAsyncioIsNoHangAtFirst) {
  write_settings();
  healthy(python("sleeping_coroutine"));
}

TEST_F(Waiting, ForConnectionsOrATerminalIsIdle) {
  for (const char* server : {"web_server", "plain_server", "asyncio_server"})
    EXPECT_THAT(healthy(python(server)).headline(), HasSubstr("It is idle: it is waiting for connections."));
  const std::string prompt =
      "/usr/bin/python3 -c \"import os, pty; _, prompt = pty.openpty(); print('started', flush=True); "
      "os.read(prompt, 1)\"";
  EXPECT_THAT(healthy(prompt).headline(), HasSubstr("It is idle: it is waiting for input."));
}

}  // namespace jobwake::test
