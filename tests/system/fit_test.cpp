// Programs that leave the rank library little room. It fits in or stands aside, and then the report says so.

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <csignal>

#include "lib/sys/text.hpp"
#include "tests/support/unnoticed.hpp"

namespace jobwake::test {

class Fit : public Unnoticed {
 protected:
  std::string fits(const std::string& steps) const { return program("tight_fits") + " " + steps; }

  void expect_exact_crash() const {
    const Diagnosed found = diagnosis();
    EXPECT_EQ(found["verdict"], "crash");
    EXPECT_EQ(found["culprits"][0]["exact"], true);
    EXPECT_EQ(found["culprits"][0]["place"]["line"], line_of("tight_fits.c", "/* crash */"));
  }

  /// How much larger a figure that the program prints is when it is profiled.
  int64_t growth_of(const std::string& key, const std::string& steps) const {
    const auto plain = static_cast<int64_t>(field_number(output(fits(steps)), key));
    EXPECT_GT(plain, 0);
    return static_cast<int64_t>(field_number(output(jobwake_run() + fits(steps)), key)) - plain;
  }

  /// Root's privilege would lift the limit on locked memory.
  std::string run_locking(const std::string& steps) const {
    const std::string limited = "prlimit --memlock=8388608 " + fits(steps);
    const Outcome plain = run(as_user() + limited);
    const Outcome profiled = run(as_user() + jobwake_run() + limited);
    EXPECT_EQ(profiled.status, plain.status) << steps;
    EXPECT_EQ(profiled.out, plain.out) << steps;
    return profiled.out;
  }

  void await_note(const Started& job) const {
    const std::string diagnose = fmt::format("jobwake diagnose run-{} | grep 'stood aside in'", job.pid());
    EXPECT_TRUE(eventually([&] { return run(diagnose).status == 0; }));
  }

  static constexpr char seccomp_note[] = "stood aside in tight_fits, whose seccomp filter";
};
WITH_EACH_SOURCE(Fit);

TEST_P(Fit, UnderALimitOnLockedMemory) {
  if (run("prlimit --memlock=8388608 true").status != 0) GTEST_SKIP() << "ulimit -l cannot be 8 MiB here";
  EXPECT_THAT(run_locking(fmt::format("take=5 lock={} crash", MCL_CURRENT)), HasSubstr("mlockall 0"));
  expect_exact_crash();
  EXPECT_THAT(run_locking(fmt::format("threads=40 lock={}", MCL_CURRENT | MCL_ONFAULT)),
              HasSubstr("mlockall 0"));
  EXPECT_THAT(run_locking(fmt::format("lock={} threads=40", MCL_FUTURE)), HasSubstr("threads 40"));
  EXPECT_THAT(run_locking(fmt::format("lock={} threads=40 take=8", MCL_CURRENT | MCL_FUTURE)),
              HasSubstr("threads 40\nmapped 0"));
  EXPECT_THAT(run_locking(fmt::format("take=8 lock={} locked", MCL_CURRENT)),
              HasSubstr(fmt::format("mlockall {}\nVmLck: 0", ENOMEM)));
}

TEST_P(Fit, WithNoMoreLockedMemoryThanTheProgramsOwn) {
  if (!run(fits("take=64 lock=1")).out.ends_with("mlockall 0\n")) GTEST_SKIP() << "ulimit -l is too low here";
  // The pages that the threads' and the library's own start touch, and the loader's record of the library.
  constexpr int64_t most_kib = 1024;
  for (const char* steps : {"lock=3 threads=500", "threads=500 lock=1"}) {
    EXPECT_LT(std::abs(growth_of("VmLck:", std::string(steps) + " locked")), most_kib) << steps;
    EXPECT_LT(std::abs(growth_of("VmRSS:", std::string(steps) + " resident")), most_kib) << steps;
  }
}

TEST_P(Fit, UnderATightLimitOnAddressSpaceOrData) {
  for (const char* limit : {"prlimit --as=160000000 ", "prlimit --data=160000000 "}) {
    SCOPED_TRACE(limit);
    EXPECT_EQ(run_both_ways(limit + fits("threads=2000 crash")).out, "threads 2000\n");
    expect_exact_crash();
    EXPECT_THAT(notes(), HasSubstr("stood aside in some threads of tight_fits"));
    const bool samples_lost = by_signal() && std::string_view(limit).starts_with("prlimit --as");
    EXPECT_EQ(notes().find("stood aside from sampling tight_fits") != std::string::npos, samples_lost);
  }
}

TEST_P(Fit, WhollyUnderAGenerousLimit) {
  run_both_ways("prlimit --as=8000000000 --data=8000000000 " + fits("threads=64 overflow_in_thread"));
  EXPECT_THAT(diagnosis().headline(), HasSubstr("died of a stack overflow"));
  EXPECT_THAT(notes(), Not(HasSubstr("stood aside")));
}

TEST_P(Fit, WithFewMappingsForManyThreads) { EXPECT_LT(growth_of("mappings:", "threads=1000 mappings"), 32); }

TEST_P(Fit, OrStandsAsideUnderValgrind) {
  if (run("command -v valgrind").status != 0) GTEST_SKIP() << "valgrind is not installed";
  // Its lines start with the process's id.
  const std::string without_pids = " 2>&1 | sed -E 's/^==[0-9]+==//; s/0x[0-9A-F]+//'; exit ${PIPESTATUS[0]}";
  for (const char* tool : {"memcheck", "helgrind", "drd", "massif", "callgrind"}) {
    SCOPED_TRACE(tool);
    const std::string command =
        fmt::format("valgrind -q --log-fd=1 --tool={} {}", tool, fits("thread thread fork=1 crash"));
    write_text(work() / "check", "exec 2>/dev/null; " + command + without_pids);
    EXPECT_EQ(run_both_ways("bash check").status, 128 + SIGSEGV);
    EXPECT_THAT(notes(), HasSubstr("stood aside in tight_fits, which runs under Valgrind"));
  }
}

TEST_P(Fit, OrStandsAsideForASeccompFilter) {
  for (const int way : {0, 1, 2}) {
    for (const auto& [ending, status] : {std::pair{"", 0}, {"exit=3", 3}, {"crash", 128 + SIGSEGV}}) {
      const std::string steps = fmt::format("thread allow_few={} work=30 thread fork=2 {}", way, ending);
      EXPECT_EQ(run_both_ways(fits(steps)).status, status) << steps;
      EXPECT_THAT(notes(), HasSubstr(seccomp_note)) << steps;
    }
  }
  EXPECT_EQ(run_both_ways(fits("strict")).out, "strict 1\n");
  EXPECT_THAT(notes(), HasSubstr(seccomp_note));
}

TEST_P(Fit, OrStandsAsideForAFilterThatCameThroughExec) {
  for (const std::string& sandbox :
       {fits("allow_few"), fits(fmt::format("kill_for={}", SYS_shmat)),
        program("tight_fits_static") + " allow_few",
        std::string(R"(sh -c '"$@"; exit $?' sh ./tight_fits_static allow_few)")}) {
    SCOPED_TRACE(sandbox);
    output("rm -f go; cp tight_fits solver");
    Started job(in_context("exec " + jobwake_run() + sandbox + " exec ./solver thread fork=2 await exit=3"));
    await_note(job);
    write_text(work() / "go", "");
    const Outcome outcome = job.wait();
    EXPECT_EQ(outcome.status, 3);
    EXPECT_EQ(outcome.out, "thread 0\nfork 512\n");
  }
}

TEST_P(Fit, WhollyUnderAFilterThatAllowsItsCalls) {
  const std::string kills_for_another = fmt::format("kill_for={}", SYS_reboot);
  for (const std::string& command :
       {fits("refuse_few=0 crash"), fits("refuse_few=2 crash"), fits(kills_for_another + " crash"),
        fits("refuse_few=1 refuse_few=2 exec ./tight_fits work=200 crash")}) {
    SCOPED_TRACE(command);
    run_both_ways(command);
    expect_exact_crash();
    EXPECT_THAT(notes(), Not(HasSubstr("stood aside")));
  }
  run(fits("refuse_few exec $(command -v jobwake) ") + jobwake_run().substr(sizeof "jobwake") +
      fits("crash"));
  expect_exact_crash();
}

TEST_P(Fit, InAProgramThatReplacesLibcsNames) {
  program("libreplaces_libc.so");
  for (const char* name : {"tight_fits_replacing", "tight_fits_with_replacing_library"}) {
    SCOPED_TRACE(name);
    EXPECT_EQ(run_both_ways(program(name) + " thread crash", "export LD_LIBRARY_PATH=.;").out, "thread 0\n");
    expect_exact_crash();
  }
}

TEST_P(Fit, InFrontOfAnAddressSanitizerWithOptionsOfItsOwn) {
  EXPECT_EQ(
      run_both_ways("env ASAN_OPTIONS=abort_on_error=1 " + program("tight_fits_asan") + " thread lock=1").out,
      "thread 0\nmlockall 0\n");
  EXPECT_EQ(run_both_ways("printenv ASAN_OPTIONS", "unset ASAN_OPTIONS;").out, "");
}

TEST_P(Fit, SoThatTheKernelLogsASegfault) {
  if (run("dmesg >/dev/null && grep -q 1 /proc/sys/debug/exception-trace").status != 0)
    GTEST_SKIP() << "the kernel's log cannot be read here, or has no segfaults";
  const std::string name = fmt::format("f{}{}", ::getpid(), GetParam());
  output("cp " + program("tight_fits") + " " + name);
  // The kernel logs ten such lines in five seconds, for the whole machine.
  EXPECT_TRUE(eventually([&] {
    run(jobwake_run() + "./" + name + " crash");
    return run(fmt::format("dmesg | grep '{}.*segfault at 0 '", name)).status == 0;
  }));
  expect_exact_crash();
}

TEST_P(Fit, SoThatAFaultIsFatalEvenIfItsCauseGoesAway) {
  Started job(in_context(fmt::format("exec jobwake run --source {} --hold abort -- {}", GetParam(),
                                     fits("fault_that_goes_away"))));
  ASSERT_TRUE(eventually([&] { return job.err().find("is held") != std::string::npos; }));
  write_text(work() / "go", "");
  ASSERT_TRUE(eventually([&] { return job.out() == "mended 0\n"; }));
  EXPECT_TRUE(eventually([&] { return run(fmt::format("jobwake release run-{}", job.pid())).status == 0; }));
  EXPECT_EQ(job.wait().signal, SIGSEGV);
}

TEST_P(Fit, AndTakesMpichsWordsOnlyFromMpich) {
  run_both_ways(fits("print_as_mpich crash"));
  expect_exact_crash();
  run_both_ways(fits("print_as_mpich"));
  EXPECT_EQ(diagnosis()["verdict"], "completed");
  // This has the symbol by which the collector knows a statically linked MPICH.
  run(jobwake_run() + program("tight_fits_with_mock_mpich") + " print_as_mpich exit=1");
  EXPECT_THAT(diagnosis().headline(), HasSubstr("fatal MPI error"));
}

/// The signal source cannot bear this: its next sample makes system calls.
using FitByPerf = Fit;
INSTANTIATE_TEST_SUITE_P(By, FitByPerf, testing::Values("perf"), parameter_name);

TEST_P(FitByPerf, UnderAFilterThatPassedByLibcOnceTheCollectorHasSeenIt) {
  const std::string filtered = "exec " + jobwake_run() + fits("allow_few=3 ");
  EXPECT_EQ(run(filtered).status, 0);
  for (const auto& [ending, status] : {std::pair{"exit=3", 3}, {"crash", 128 + SIGSEGV}}) {
    fs::remove(work() / "go");
    Started job(in_context(filtered + "await thread fork=2 " + ending));
    await_note(job);
    write_text(work() / "go", "");
    EXPECT_EQ(job.wait().status, status);
  }
}

}  // namespace jobwake::test
