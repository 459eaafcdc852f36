// A single process that dies: the diagnosis has its exact stack, and the process does not notice.

#include <fmt/format.h>

#include <csignal>

#include "tests/support/unnoticed.hpp"

namespace jobwake::test {

class Crash : public Unnoticed {
 protected:
  Diagnosed die(const std::string& way) const {
    run_both_ways(program("crashes") + " " + way);
    return diagnosis();
  }
  void expect_place(const Diagnosed& found, const std::string& way) const {
    found.expect_culprit(0, "crashes.cpp", line_of("crashes.cpp", "// " + way + "\n"),
                         lines_of(output("uname -n")).at(0));
    EXPECT_EQ(found["culprits"][0]["exact"], true);
    EXPECT_EQ(found["culprits"][0]["complete"], true);
  }
};
WITH_EACH_SOURCE(Crash);

TEST_P(Crash, OfEachKindInAnyThreadHasItsSignalAndLine) {
  const std::pair<std::string, int> ways[] = {
      {"segv", SIGSEGV},   {"bus", SIGBUS},     {"fpe", SIGFPE},         {"ill", SIGILL},
      {"aborts", SIGABRT}, {"throws", SIGABRT}, {"bad_pointer", SIGSEGV}};
  for (const auto& [way, signal] : ways) {
    for (const std::string thread : {"", " thread"}) {
      SCOPED_TRACE(way + thread);
      const Diagnosed found = die(way + thread);
      EXPECT_EQ(found["verdict"], "crash");
      EXPECT_EQ(found["failure"]["signal"], signal);
      EXPECT_EQ(found["failure"]["uncaught_exception"], way == "throws");
      EXPECT_EQ(found["failure"]["stack_overflow"], false);
      EXPECT_THAT(found.culprit_functions(), Contains("main").Times(thread.empty() ? 1 : 0));
      expect_place(found, way);
    }
  }
  EXPECT_EQ(die("segv")["failure"]["address"], "0x8");
}

TEST_P(Crash, ByStackOverflowKeepsBothEndsOfTheStack) {
  for (const char* way : {"overflow", "overflow thread", "handler_without_stack"}) {
    SCOPED_TRACE(way);
    const Diagnosed found = die(way);
    EXPECT_THAT(found.headline(), HasSubstr("died of a stack overflow"));
    EXPECT_EQ(found.culprit_functions().front(), "descend");
    EXPECT_THAT(found.culprit_functions(), Contains("overflow"));
    EXPECT_THAT(found.culprit_functions(), Contains(testing::EndsWith("more frames]")));
    EXPECT_LT(lines_of(output("jobwake diagnose last")).size(), 25);
  }
}

TEST_P(Crash, IsTheFaultAndNotWhatItsHandlerDoes) {
  for (const char* way : {"handler_raises", "handler_returns", "handler_exits", "handler_aborts"}) {
    SCOPED_TRACE(way);
    const Diagnosed found = die(way);
    EXPECT_EQ(found["verdict"], "crash");
    EXPECT_EQ(found["failure"]["signal"], SIGSEGV);
    EXPECT_EQ(found.culprit_functions().front(), "segv");
    expect_place(found, "segv");
  }
  expect_place(die("abort_handler_returns"), "aborts");
}

TEST_P(Crash, IsNotAFaultThatTheProgramRecoveredFrom) {
  const Diagnosed found = die("recovers_then_exits");
  EXPECT_EQ(found["verdict"], "failed");
  expect_place(found, "exits");
  for (const char* way : {"inspects", "inspects thread"}) {
    EXPECT_THAT(run_both_ways(program("crashes") + " " + way).out,
                HasSubstr("address 1, own stack 1, mask 10\nwent on with 42"));
    EXPECT_EQ(diagnosis()["verdict"], "completed");
  }
}

TEST_P(Crash, OfManyThreadsAtOnceIsRecorded) { expect_place(die("all_threads_crash"), "segv"); }

TEST_P(Crash, OrExitHasItsCodeAndCaller) {
  for (const auto& [way, code] : {std::pair{"exits", 4}, {"exits_at_once", 5}}) {
    const Diagnosed found = die(way);
    EXPECT_EQ(found["verdict"], "failed");
    EXPECT_EQ(found["failure"]["code"], code);
    expect_place(found, way);
  }
  EXPECT_THAT(die("no_such_way").headline(), HasSubstr("returned 3 from main"));
}

TEST_P(Crash, BehindAScriptCountsOnlyIfItEndsTheRank) {
  program("crashes");
  run(jobwake_run() + "sh -c './crashes exits; ./crashes segv; exit $?'");
  expect_place(diagnosis(), "segv");
  output(jobwake_run() + "sh -c './crashes segv; true'");
  const Diagnosed forgiven = diagnosis();
  EXPECT_EQ(forgiven["verdict"], "completed");
  EXPECT_THAT(forgiven.headline(), HasSubstr("but a program in it crashed"));
}

using Diagnose = Sandbox;

TEST_F(Diagnose, AStaticOrUninjectedProgramByItsLastSampleAndSaysSo) {
  for (const std::string& command :
       {"-- " + program("crashes_static"), "--inject off -- " + program("crashes")}) {
    EXPECT_EQ(run("exec jobwake run " + command + " works_then_crashes").signal, SIGSEGV);
    const Diagnosed found = diagnosis();
    EXPECT_EQ(found["verdict"], "crash");
    EXPECT_EQ(found["culprits"][0]["exact"], false);
    EXPECT_THAT(found.culprit_functions(), Contains("works_then_crashes"));
    EXPECT_THAT(found.headline(), HasSubstr("At its last sample"));
  }
}

TEST_F(Diagnose, ADeadlockOfThreadsWhileItRuns) {
  write_settings("[diagnosis]\nhang_seconds = 2");
  Started job(in_context("exec jobwake run -- " + program("crashes") + " deadlocks"));
  const std::string name = fmt::format("run-{}", job.pid());
  ASSERT_TRUE(eventually(
      [&] { return run("jobwake diagnose " + name).out.find(" is hung. ") != std::string::npos; }));
  const Json threads = diagnosis(name)["culprits"][0]["threads"];
  ASSERT_EQ(threads.size(), 2);
  EXPECT_EQ(threads[1]["state"], "blocked");
  EXPECT_EQ(threads[1]["blocked_in"], "futex");
  EXPECT_EQ(threads[1]["place"]["line"], line_of("crashes.cpp", "// deadlocks"));
  ::kill(job.pid(), SIGTERM);
  EXPECT_THAT(job.wait().err, HasSubstr("was cancelled by SIGTERM while hung"));
}

TEST_F(Diagnose, NoHangInASleep) {
  write_settings("[diagnosis]\nhang_seconds = 1");
  Started job(in_context("exec jobwake run -- sleep 600"));
  ASSERT_TRUE(eventually([&] {
    const Outcome outcome = run(fmt::format("sleep 0.3; jobwake diagnose --format json run-{}", job.pid()));
    if (outcome.status != 0) return false;
    const Diagnosed running(outcome.out);
    return !running["classes"].empty() && running.class_of(0)["min_seconds"] > 1.5;
  }));
  ::kill(job.pid(), SIGTERM);
  job.wait();
  const Diagnosed found = diagnosis();
  EXPECT_EQ(found["verdict"], "cancelled");
  EXPECT_GT(found.class_of(0)["min_seconds"], 1.2);
  EXPECT_TRUE(found["hang"].is_null());
}

TEST_F(Diagnose, AFailureGoesOnWhenItsCollectorIsStopped) {
  const Outcome outcome = run(
      fmt::format("jobwake run -- sh -c 'c=$(pgrep -f ^{}); kill -STOP $c; {} segv; echo $?; kill -CONT $c'",
                  collector().native(), program("crashes")));
  EXPECT_EQ(outcome.out, "139\n");
}

TEST_F(Diagnose, KeepsAUsersTextAsText) {
  const std::string name = "a\\\"]; x -> y <b>&amp;\x1b[31m\n\xff";
  fs::copy_file(work() / program("crashes"), work() / name);
  output("strip ./a*");
  run("jobwake run -- ./a* segv");
  EXPECT_THAT(output("jobwake diagnose last"), Not(HasSubstr("\x1b")));
  EXPECT_EQ(diagnosis()["verdict"], "crash");
  const Outcome drawn = run("jobwake diagnose last --format dot | dot -Tsvg");
  EXPECT_EQ(drawn.err, "");
  EXPECT_THAT(drawn.out, HasSubstr(R"(a\&quot;]; x &#45;&gt; y &lt;b&gt;&amp;amp;\x1b[31m)"));
}

TEST_F(Diagnose, ARecordingOfTheFirstFormat) {
  EXPECT_EQ(diagnosis(SOURCE_DIR "/tests/fixtures/format-1")["coverage"]["ranks_recorded"], 2);
}

}  // namespace jobwake::test
