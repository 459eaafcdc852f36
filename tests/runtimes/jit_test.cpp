// Code that is compiled at run time.

#include "lib/sys/text.hpp"
#include "tests/support/sandbox.hpp"

namespace jobwake::test {

using Compiled = Sandbox;

TEST_F(Compiled, ByNumbaHasItsNamesUnderItsCallers) {
  ONLY_IN_FULL_TESTS();
  const fs::path python = built("../numba/bin/python3");
  if (!fs::exists(python)) GTEST_SKIP() << "needs numba, which ./dev test --full installs";
  run(fmt::format("jobwake run -- {} {}", python.native(), program_source("numba_pairs.py").native()));
  const Folded cpu = folded("last --metric cpu");
  EXPECT_GT(cpu.seconds("pairs [entry];pairs"), 0.5) << cpu.text();
  EXPECT_THAT(output("jobwake report last"), HasSubstr("Hottest: pairs"));
  EXPECT_THAT(cpu.text(), testing::ContainsRegex("_start;[^\n]*<module>;main;[^\n]*;pairs [0-9]"));
  EXPECT_LT(cpu.seconds("[code without a file]"), 0.1);
  EXPECT_THAT(diagnosis().headline(), testing::ContainsRegex("SIGSEGV.* in poke"));
}

TEST_F(Compiled, ByJuliaHasItsNamesUnderItsCallers) {
  ONLY_IN_FULL_TESTS();
  const fs::path julia = built("../julia/bin/julia");
  if (!fs::exists(julia)) GTEST_SKIP() << "needs Julia, which ./dev test --full installs";
  run(fmt::format("jobwake run -- {} --threads 3 {}", julia.native(), program_source("stencil.jl").native()));
  const Folded cpu = folded("last --metric cpu");
  EXPECT_GT(cpu.seconds("solve;stencil!"), 0.5) << cpu.text();
  const Json time = report()["time"];
  EXPECT_LT(time["other_blocking"]["seconds"], 0.2 * time["compute"]["seconds"].get<double>());
  EXPECT_LT(cpu.seconds("[code without a file]"), 0.1);
  EXPECT_THAT(diagnosis().headline(), testing::ContainsRegex("SIGSEGV.* in poke"));
}

TEST_F(Compiled, IntoTooManyFilesGetsANote) {
  ONLY_IN_FULL_TESTS();
  write_text(work() / "many.py", R"(import mmap, os, time
for number in range(90000):
    file = os.memfd_create(str(number))
    os.ftruncate(file, 4096)
    mmap.mmap(file, 4096, prot=mmap.PROT_READ | mmap.PROT_EXEC).close()
    os.close(file)
    if number % 100 == 0: time.sleep(0.005)
)");
  output("jobwake run -- /usr/bin/python3 many.py");
  EXPECT_THAT(notes(), HasSubstr("only the first 60000 files of code have names"));
}

class PerfMaps : public EachSource {
 protected:
  Folded profile(const std::string& when) const {
    const std::string map(trim(output(jobwake_run() + program("own_jit") + " " + when)));
    if (!map.empty()) fs::remove(map);
    return folded("last --metric cpu");
  }
};
WITH_EACH_SOURCE(PerfMaps);

TEST_P(PerfMaps, NameCodeEvenIfTheyAreWrittenAtTheExit) {
  for (const char* when : {"early", "late"}) {
    const Folded cpu = profile(when);
    EXPECT_NEAR(cpu.seconds("long loop(int, int)"), 0.6, 0.06) << when << cpu.text();
    EXPECT_NEAR(cpu.seconds("short loop"), 0.3, 0.06) << when << cpu.text();
    EXPECT_THAT(output("jobwake report last"),
                testing::AllOf(HasSubstr("Hottest: long loop"), Not(HasSubstr("without a file"))));
  }
}

TEST_P(PerfMaps, ThatAreMissingOrOfAnEarlierProcessLeaveTheTimeNamelessAndSaySo) {
  for (const char* when : {"none", "stale"}) {
    EXPECT_NEAR(profile(when).seconds("[code without a file]"), 0.9, 0.06) << when;
    EXPECT_THAT(output("jobwake report last | sed -n 2p"),
                testing::ContainsRegex("% is in code without a file.*/tmp/perf-PID.map"));
  }
}

TEST_F(Compiled, ByAJvmHasItsNamesWithTheOptionsThatTheReportGives) {
  ONLY_IN_FULL_TESTS();
  const std::string source = program_source("Spin.java").native();
  output("javac -d . " + source + " && jobwake run -- java Spin");
  const std::string headline = output("jobwake report last | sed -n 2p");
  const size_t advice = headline.find("java -XX");
  ASSERT_NE(advice, std::string::npos) << headline;
  EXPECT_LT(report()["time"]["other_blocking"]["seconds"], 0.3);

  const std::string java = headline.substr(advice, headline.rfind('.') - advice);
  const double truth = std::stod(
      output("jobwake run -- sh -c 'echo $$ >pid; exec " + java + " Spin' && rm /tmp/perf-$(cat pid).map"));
  const Folded cpu = folded("last --metric cpu");
  EXPECT_NEAR(cpu.seconds("long Spin.mix(long)") + cpu.seconds("void Spin.main(java.lang.String[])"), truth,
              0.1 * truth)
      << cpu.text();
}

}  // namespace jobwake::test
