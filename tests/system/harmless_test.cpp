// The job must not notice: programs that other profilers have broken, with each source.

#include <fmt/format.h>

#include <csignal>

#include "lib/sys/text.hpp"
#include "tests/support/unnoticed.hpp"

namespace jobwake::test {

using Harmless = Unnoticed;
WITH_EACH_SOURCE(Harmless);

TEST_P(Harmless, ToLoopsOnTheLoadersLocks) {
  program("liba.so");
  write_settings("[sampling]\nhz = 1000");
  EXPECT_EQ(run_both_ways(program("loader_loops") + (full_tests() ? " 3" : " 0.2")).out, "done\n");
  EXPECT_GT(report()["coverage"]["samples"], 400);
}

TEST_P(Harmless, ToAnAddressThatAnotherLibraryReuses) {
  program("liba.so");
  program("libb.so");
  for (const char* turn : {"0.1", "0.002"}) {
    output(jobwake_run() + program("hazards") + " reuse_address " + turn);
    const Folded cpu = folded("last --metric cpu");
    EXPECT_EQ(cpu.seconds("use_a;use_library;b_work") + cpu.seconds("use_b;use_library;a_work"), 0)
        << cpu.text();
    EXPECT_GT(cpu.seconds("use_a;use_library;a_work") + cpu.seconds("use_b;use_library;b_work"), 0.7)
        << cpu.text();
  }
}

TEST_P(Harmless, ToBlockingCallsWithoutRetry) {
  EXPECT_THAT(lines_of(run_both_ways(program("hazards") + " block_once").out),
              testing::Each(HasSubstr("after the whole time")));
  const Folded wall = folded();
  double in_calls = 0;
  for (const char* caller : {"in_poll", "in_epoll", "in_nanosleep", "in_semaphore"}) {
    EXPECT_GT(wall.seconds(caller), 0) << caller << '\n' << wall.text();
    in_calls += wall.seconds(caller);
  }
  // Each blocks for 0.3 s, and then may wait for a CPU. A look that comes late shares time with the
  // neighbours.
  EXPECT_GT(in_calls, 4 * 0.3 * 0.85) << wall.text();
  EXPECT_LT(in_calls, std::stod(read_text(work() / "measured")) * 1.15) << wall.text();
}

TEST_P(Harmless, ToForksOfALargeProcessAndToSystemAndPopen) {
  EXPECT_EQ(run_both_ways(program("hazards") + (full_tests() ? " big_fork 3000" : " big_fork 300")).out,
            "1\n2\n3\n4\n5\nfrom popen\n768\n0\n");
}

TEST_P(Harmless, ToAThousandExecsThenAStaticProgramThenAnEmptyEnvironment) {
  program("hazards_static");
  EXPECT_EQ(run_both_ways(program("hazards") + " exec_chain 1000").out, "no variables\n");
  expect_sampled_or_reported("main;while_static;burn", 0.4, false);
  expect_sampled_or_reported("main;without_variables;burn", 0.4, false);
  EXPECT_GT(only_recording().processes.at(0).exec_count, 1000);
}

TEST_P(Harmless, ToAProgramThatResetsBlocksOrCatchesEverySignal) {
  const std::pair<const char*, bool> cases[] = {{"reset_signals", true},
                                                {"reset_signals_raw", false},
                                                {"block_signals", false},
                                                {"catch_signals", false}};
  for (const auto& [name, signal_source_sees] : cases) {
    SCOPED_TRACE(name);
    EXPECT_THAT(run_both_ways(program("hazards") + " " + name).out, HasSubstr("survived"));
    expect_sampled_or_reported("afterwards;burn", 0.4, signal_source_sees);
  }
}

TEST_P(Harmless, ToGprof) {
  run_both_ways(program("hazards_gprof") + " afterwards");
  expect_sampled_or_reported("afterwards;burn", 0.4, true);
  EXPECT_THAT(lines_of(output("gprof -b -p hazards_gprof")).at(4), HasSubstr("burn"));
}

TEST_P(Harmless, ToAThreadAtTheEndOfATinyStack) {
  EXPECT_EQ(run_both_ways(program("hazards") + " tiny_stack").out, "0\n");
  expect_sampled_or_reported("near_stack_end;burn", 0.4, true);
}

TEST_P(Harmless, ToAProgramThatReusesEveryDescriptor) {
  output("head -c 200000 /dev/urandom >input");
  EXPECT_THAT(run_both_ways(program("hazards") + " reuse_descriptors").out, testing::EndsWith("3 4 5\n"));
  EXPECT_EQ(read_text(work() / "copy"), read_text(work() / "input"));
}

TEST_P(Harmless, ToTheUsersOwnPreload) {
  program("libown_preload.so");
  // Only the program is to have it, so it comes in as a wrapper script would add it.
  const std::string preload = "sh -c 'LD_PRELOAD=\"$PWD/libown_preload.so $LD_PRELOAD\" exec \"$@\"' sh ";
  EXPECT_THAT(run_both_ways(preload + program("hazards") + " afterwards").out, HasSubstr("own allocator"));
  expect_sampled_or_reported("afterwards;burn", 0.4, true);
  EXPECT_THAT(run_both_ways(preload + "./hazards crash").err, HasSubstr("early handler"));
  EXPECT_THAT(output("LD_PRELOAD=libm.so.6 " + jobwake_run() + "printenv LD_PRELOAD"),
              StartsWith("libm.so.6:/"));
}

TEST_P(Harmless, ToSanitizers) {
  for (const char* options : {"", "env ASAN_OPTIONS=detect_leaks=0 "}) {
    const Outcome outcome = run(jobwake_run() + options + program("hazards_asan") + " overflow_heap");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("SUMMARY: AddressSanitizer: heap-buffer-overflow"));
    EXPECT_THAT(outcome.err, HasSubstr("in overflow_heap"));
  }
  EXPECT_THAT(run_both_ways("./hazards_asan contained").out, HasSubstr("survived"));
  expect_sampled_or_reported("thread_body;burn", 0.3, true);
  // This ThreadSanitizer cannot cope with the address randomisation of newer kernels.
  EXPECT_THAT(run_both_ways("setarch -R " + program("hazards_tsan") + " contained").out,
              HasSubstr("survived"));
}

TEST_P(Harmless, ToHandlersOfFaults) {
  EXPECT_EQ(run_both_ways(program("hazards") + " recover_from_faults").out, "recovered\n");
  EXPECT_EQ(report()["job"]["state"], "completed");
  const Outcome crashed = run_both_ways("./hazards crash_with_handler");
  EXPECT_EQ(crashed.signal, SIGSEGV);
  EXPECT_THAT(crashed.err, StartsWith("own handler\n"));

  output("gfortran -g -o fault " + shell_word(SOURCE_DIR "/tests/programs/fortran_fault.f90"));
  const Outcome fortran = run("exec " + jobwake_run() + "./fault");
  EXPECT_EQ(fortran.signal, SIGSEGV);
  EXPECT_THAT(fortran.err, HasSubstr("Program received signal SIGSEGV"));
  EXPECT_THAT(fortran.err, HasSubstr("fortran_fault.f90:" +
                                     std::to_string(line_of("fortran_fault.f90", "missing = now"))));
}

TEST_P(Harmless, ToTheCoreFile) {
  run("ulimit -c unlimited; " + program("hazards") + " crash");
  if (run("rm core*").status != 0)
    GTEST_SKIP() << "this machine does not write core files to the working directory";
  EXPECT_EQ(run("ulimit -c unlimited; exec " + jobwake_run() + "./hazards crash").signal, SIGSEGV);
  EXPECT_THAT(output("gdb -batch -ex bt hazards core*"), testing::ContainsRegex("#0 [^\n]*crash"));
  EXPECT_LT(std::stoi(output("cat core* | wc -c")), 2 << 20) << "it must not hold the board";
}

TEST_P(Harmless, ToASetuidProgram) {
  ONLY_AS_ROOT();
  output("install -o daemon -m 4755 " + program("hazards") + " privileged");
  for (const char* command : {"./privileged show_user", "sh -c './privileged show_user; true'"}) {
    EXPECT_EQ(output(as_user() + jobwake_run() + command), "0\n");
    EXPECT_THAT(notes(), HasSubstr("privileged is not profiled, because it is setuid")) << command;
  }
}

TEST_P(Harmless, ToAProgramThatMayNotBeRead) {
  EXPECT_EQ(output(as_user() + jobwake_run() + program("hazards") + " deny_reading"), "survived\n");
  EXPECT_THAT(notes(), HasSubstr("the kernel denied reading the stacks"));
  // Its wait for the collector before `main` may be counted in, so there is no upper bound.
  EXPECT_GT(folded().seconds("[incomplete];[blocked]"), std::stod(read_text(work() / "measured")) * 0.9);
}

}  // namespace jobwake::test
