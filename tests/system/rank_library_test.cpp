// The built rank library, its gate, and the choice of source.

#include <fmt/format.h>

#include <csignal>

#include "spank_plugin/board/bell.hpp"
#include "spank_plugin/board/shared_board.hpp"
#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class RankLibrary : public Sandbox {
 protected:
  std::string library() const { return prefix() / "lib/jobwake/libjobwake_rank.so"; }

  /// A command that runs with the library, on a board that no collector serves.
  std::string on(const SharedBoard& shared, const std::string& command) const {
    return in_context(fmt::format("JOBWAKE_BOARD={}:{} LD_PRELOAD={} exec {}", shared.id(), shared->key,
                                  library(), command));
  }

  static SharedBoard served_by(pid_t collector) {
    SharedBoard shared = SharedBoard::create(::geteuid(), ::getegid(), 1, 4096);
    shared->launcher_pid = ::getpid();
    shared->collector_pid = collector;
    shared->state = board::State::perf;
    return shared;
  }
};

TEST_F(RankLibrary, NeedsOnlyAnOldLibcAndExportsOnlyWhatItMust) {
  EXPECT_THAT(lines_of(output("readelf -d " + library() + " | sed -n 's/.*NEEDED.*\\[\\(.*\\)]/\\1/p'")),
              ElementsAre("libc.so.6"));
  EXPECT_THAT(
      lines_of(output("nm -D --undefined-only -j " + library())),
      testing::UnorderedElementsAre("__environ@GLIBC_2.2.5", "__progname@GLIBC_2.2.5", "_r_debug",
                                    "_dl_debug_addr", "__libc_stack_end", "_IO_2_1_stdout_@GLIBC_2.2.5"))
      << "no function, and only names that a program may not define";
  EXPECT_THAT(lines_of(output("readelf -V " + library() + " | grep -o 'Name: [^ ]*'")),
              ElementsAre("Name: GLIBC_2.2.5"));
  EXPECT_THAT(
      lines_of(output("nm -D --defined-only -j " + library())),
      testing::UnorderedElementsAre(
          "MPIR_Breakpoint", "MPIR_being_debugged", "MPIR_debug_gate", "dl_iterate_phdr", "execv", "execve",
          "execvp", "execvpe", "mlockall", "prctl", "syscall", "__sysv_signal", "dlclose", "pthread_create",
          "sigaction", "signal", "MPIR_debug_abort_string", "MPIR_debug_state", "__gmon_start__",
          "PMIx_Abort", "_Exit", "_exit", "exit", "fputs", "__fprintf_chk", "__vfprintf_chk", "fflush",
          "fprintf", "fputc", "fwrite", "perror", "putc", "wait", "wait3", "wait4", "waitpid", "__printf_chk",
          "printf", "putchar", "puts", "vfprintf", "write", "writev", "__sanitizer_report_error_summary"));
  // An initialiser of a global would run after another library's constructor has already used it.
  EXPECT_THAT(output("readelf -d " + library()), testing::ContainsRegex("INIT_ARRAYSZ. +8 "));
}

TEST_F(RankLibrary, TheGateHoldsUntilTheCollectorIsReady) {
  const SharedBoard shared = SharedBoard::create(::geteuid(), ::getegid(), 1, 4096);
  shared->gate_deadline_ns = UINT64_MAX;
  Started job(on(shared, "/bin/echo main"));
  ASSERT_TRUE(eventually([&] {
    return read_text(fmt::format("/proc/{}/syscall", job.pid())).starts_with("35 ");
  })) << "in nanosleep";
  EXPECT_EQ(job.out(), "");
  shared->state = board::State::perf;
  EXPECT_EQ(job.wait().out, "main\n");
}

TEST_F(RankLibrary, TheGateOpensByItselfAtItsDeadline) {
  const SharedBoard shared = SharedBoard::create(::geteuid(), ::getegid(), 1, 4096);
  const Instant deadline = Clock::now() + 300ms;
  shared->gate_deadline_ns = deadline.time_since_epoch() / 1ns;
  EXPECT_EQ(shell(on(shared, "/bin/echo main")).out, "main\n");
  EXPECT_GE(Clock::now(), deadline);
}

/// The test's own process stands in as a collector that lives, but is slower than the wait for a stopped one.
TEST_F(RankLibrary, AFailureWaitsForASlowCollector) {
  const SharedBoard shared = served_by(::getpid());
  Started job(on(shared, program("crashes") + " segv"));
  ASSERT_TRUE(eventually([&] { return shared->notice_places.fills[0] == board::Fill::full; }));
  EXPECT_FALSE(eventually([&] { return shared->unanswered.load(); }, 4s));
  board::ring(shared->notice_answers[0]);
  EXPECT_EQ(job.wait().signal, SIGSEGV);
}

TEST_F(RankLibrary, AFailureGivesUpOnADeadCollectorAtItsFirstLook) {
  Started dead("exit");
  const SharedBoard shared = served_by(dead.pid());
  dead.wait();
  write_text(work() / "job", on(shared, program("crashes") + " segv"));
  EXPECT_EQ(run("strace -o trace -e trace=futex bash job").status, 128 + SIGSEGV);
  EXPECT_TRUE(shared->unanswered);
  EXPECT_LE(std::stoi(output("grep -c FUTEX_WAIT trace || true")), 1);
}

TEST_F(RankLibrary, IsInertWithoutItsBoard) {
  for (const char* board : {"", "JOBWAKE_BOARD=", "JOBWAKE_BOARD=junk", "JOBWAKE_BOARD=999999999:1"}) {
    const Outcome outcome = run(fmt::format("{} LD_PRELOAD={} /bin/echo main", board, library()));
    EXPECT_EQ(outcome.out + outcome.err, "main\n");
  }
}

TEST_F(RankLibrary, CanBeLeftOut) {
  EXPECT_EQ(output("jobwake run --inject off -- sh -c 'echo -n $LD_PRELOAD$JOBWAKE_BOARD; " +
                   program("split") + " 0.3 0'"),
            "");
  EXPECT_NEAR(folded().seconds("burn"), 0.3, 0.04);

  fs::remove(library());
  EXPECT_THAT(run("jobwake run -- ./split 0.3 0").err,
              StartsWith("jobwake: profiled without the rank library: cannot read"));
  EXPECT_NEAR(folded().seconds("burn"), 0.3, 0.04);
}

TEST_F(RankLibrary, AdmitsTheCollectorForYamaInEveryProcess) {
  output("strace -f -o trace -e trace=prctl,execve jobwake run -- " + program("behaviours") + " family");
  const std::string collector_pid =
      lines_of(output("grep -m1 'execve(.*jobwake-collector' trace | cut -d' ' -f1")).at(0);
  EXPECT_EQ(output("grep 'PR_SET_PTRACER, " + collector_pid + "' trace | cut -d' ' -f1 | sort -u | wc -l"),
            "3\n");
}

TEST_F(RankLibrary, SamplesBySignalWhereTheKernelRefusesPerf) {
  const std::string refused = program("refuse_perf") + " jobwake run ";
  output(refused + "-- " + program("split") + " 0.5 0");
  EXPECT_EQ(report()["coverage"]["source"], "signal");
  EXPECT_NEAR(folded().seconds("burn"), 0.5, 0.04);
  for (const char* option : {"--source perf", "--inject off"}) {
    const Outcome outcome = run(refused + option + " -- echo ran");
    EXPECT_EQ(outcome.out, "ran\n");
    EXPECT_THAT(lines_of(outcome.err),
                ElementsAre(StartsWith("jobwake: not profiled: the kernel refuses perf events")));
  }
}

TEST_F(RankLibrary, SamplesFasterThanTheKernelsTickKeepTheirWeight) {
  output("jobwake run --source signal --hz 1000 -- " + program("split") + " 0.5 0");
  EXPECT_NEAR(folded().seconds("burn"), 0.5, 0.04);
}

}  // namespace jobwake::test
