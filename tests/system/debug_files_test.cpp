// Source lines, from wherever a program's debug information is, and never from another program's.

#include <fmt/format.h>

#include "lib/sys/text.hpp"
#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class DebugFiles : public Sandbox {
 protected:
  void build(const std::string& options, const std::string& compiler = "g++") const {
    output(fmt::format("{} -O2 {} -c {} -o names.o && {} {} names.o -o names", compiler, options,
                       shell_word(SOURCE_DIR "/tests/programs/names.cpp"), compiler, options));
  }
  void expect_lines(const std::string& variables = "") const {
    const Json hottest =
        Json::parse(output(variables + " jobwake report last --format json"))["functions"][0];
    EXPECT_EQ(hottest["function"], "physics::inner_loop()");
    EXPECT_EQ(hottest["line"], line_of("names.cpp", "// hot line"));
  }
  void expect_names_only() const {
    const Json hottest = report()["functions"][0];
    EXPECT_EQ(hottest["function"], "physics::Solver<double>::relax(double)");
    EXPECT_EQ(hottest["line"], nullptr);
  }
  size_t kept_binaries() const { return lines_of(output("find ../store -path '*/binaries/*'")).size(); }
};

TEST_F(DebugFiles, OfEachVersionCompressedOrSplit) {
  for (const char* options : {"-gdwarf-4", "-gdwarf-5 -gz", "-gdwarf-5 -gsplit-dwarf",
                              "-gdwarf-4 -gsplit-dwarf", "-g -Wl,--compress-debug-sections=zstd"}) {
    SCOPED_TRACE(options);
    build(options);
    output("jobwake run -- ./names");
    expect_lines();
  }
}

TEST_F(DebugFiles, ApartFromTheProgram) {
  output("objcopy --only-keep-debug --compress-debug-sections " + program("names") +
         " names.debug && strip -g names && objcopy --add-gnu-debuglink=names.debug names && jobwake run -- "
         "./names");
  expect_lines();
  output("objcopy --only-keep-debug " + program("split") + " names.debug");
  expect_names_only();
}

TEST_F(DebugFiles, FromDebuginfodIfTheUserHasSetItUp) {
  if (run("ldconfig -p | grep libdebuginfod.so.1 || /sbin/ldconfig -p | grep libdebuginfod.so.1").status != 0)
    GTEST_SKIP() << "libdebuginfod is not installed";
  // A directory of the server's layout, read through file://, stands in for it.
  output("id=$(readelf -n " + program("names") +
         " | sed -n 's/.*Build ID: //p'); d=server/buildid/$id; mkdir -p $d; objcopy --only-keep-debug names "
         "$d/debuginfo; "
         "strip -g names; cp names $d/executable; jobwake run -- ./names");
  expect_names_only();
  expect_lines("DEBUGINFOD_URLS=file://$PWD/server");
  output("rm names");
  expect_lines("DEBUGINFOD_URLS=file://$PWD/server");
}

/// `cp` does that to the file that it overwrites. The last samples of each run are unwound only afterwards.
TEST_F(DebugFiles, ThatAreCutShortAsTheirProgramEndsDoNotEndTheProfile) {
  write_text(
      work() / "job.sh",
      fmt::format("for n in $(seq 12); do cp {0} $n; ./$n 0.1 0; : >$n; done; {0} 0 1", program("split")));
  EXPECT_THAT(run("jobwake run -- sh job.sh").err, Not(HasSubstr("ends early")));
  EXPECT_GT(folded().seconds("main;nap"), 0.5);
}

TEST_F(DebugFiles, SurviveARebuildDuringTheJobAndAreKeptOnce) {
  output("jobwake run -- " + program("names"));
  output("jobwake run -- sh -c './names & sleep 0.3; rm names; cp " + program("split") + " names; wait'");
  expect_lines();
  output("rm names");
  expect_lines();
  EXPECT_EQ(kept_binaries(), 1);
}

TEST_F(DebugFiles, AreNotKeptAboveTheLimit) {
  write_settings("max_binary_mib = 1");
  output("head -c 2M /dev/zero >>" + program("names") + " && jobwake run -- ./names && rm names");
  EXPECT_EQ(kept_binaries(), 0);
  expect_names_only();
  EXPECT_THAT(notes(), HasSubstr("no source lines: cannot open"));
}

TEST_F(DebugFiles, WithoutABuildIdGoByTheFilesSizeAndTime) {
  build("-g -Wl,--build-id=none");
  output("jobwake run -- ./names");
  expect_lines();
  output("touch names");
  expect_names_only();
}

TEST_F(DebugFiles, OfOneRunAreNotLostToAStrippedCopyOfTheNext) {
  output("cp " + program("names") +
         " whole; strip names; jobwake run -- ./names; mv whole names; jobwake run -- ./names; strip names");
  expect_lines();
}

TEST_F(DebugFiles, ThatAreCorruptCostOnlyTheirOwnLines) {
  write_settings("max_binary_mib = 0");
  output("jobwake run -- sh -c '" + program("names") + "; " + program("split") + " 0.3 0'");
  output(
      "head -c 3000 /dev/urandom >noise; objcopy --update-section .debug_info=noise --update-section "
      ".debug_line=noise names");
  expect_names_only();
  EXPECT_FALSE(entry_of(report()["functions"], "phase_a")["line"].is_null());
}

TEST_F(DebugFiles, ThatUnpackToMoreThanFitsAreReadInBoundedMemoryWithProgress) {
  // Unreferenced strings make it large.
  output(
      fmt::format("objcopy --dump-section .debug_str=strings {} && truncate -s {} strings && objcopy "
                  "--update-section .debug_str=strings names && "
                  "objcopy --compress-debug-sections=zlib names && rm strings && jobwake run -- ./names",
                  program("names"), full_tests() ? "2000M" : "300M"));
  const Outcome outcome = run("jobwake report last");
  EXPECT_THAT(outcome.out, HasSubstr(fmt::format("names.cpp:{}", line_of("names.cpp", "// hot line"))));
  EXPECT_LT(outcome.peak_rss_bytes, 128 << 20);
  EXPECT_THAT(lines_of(outcome.err), ElementsAre(HasSubstr("/names: 0%"), HasSubstr("25%"), HasSubstr("50%"),
                                                 HasSubstr("75%"), HasSubstr("100%")));
}

}  // namespace jobwake::test
