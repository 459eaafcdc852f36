// Pages of real jobs, which browse.js then uses in headless Chromium.

#include <fmt/format.h>

#include "lib/sys/text.hpp"
#include "tests/support/cluster.hpp"

namespace jobwake::test {

class Page : public Cluster {
 protected:
  void SetUp() override {
    if (run("command -v chromium && command -v node").status != 0 ||
        !fs::exists(SOURCE_DIR "/node_modules/playwright-core"))
      GTEST_SKIP() << "needs Chromium, Node.js and `npm ci`";
  }

  void browse(const std::string& scenario, const std::string& job = "last") const {
    output("jobwake report --format html -o page.html " + job);
    const Outcome outcome =
        run(fmt::format("node {} {} page.html", shell_word(SOURCE_DIR "/tests/report/browse.js"), scenario));
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  }
};

TEST_F(Page, IsUsedByMouseAndKeyboard) {
  write_settings("[findings]\ncpu_wait_percent = 100\nimbalance_percent = 2");
  start_cluster();
  output("srun -N3 --mpi=pmix --profile-calls " + program("habits_openmpi") + " imbalance 0.6");
  browse("imbalance");
}

TEST_F(Page, DrawsASmallMatchAndKeepsTheRestReadable) {
  // phase_a computes for 0.09 s, which is under a thousandth of the time of all processes.
  output("jobwake run -- sh -c " +
         shell_word("for i in $(seq 60); do sleep 2 & done; " + program("split") + " 0.15 0; wait"));
  browse("smallMatch");
}

TEST_F(Page, KeepsMarkupAsText) {
  const std::string markup = "</script><img src=x onerror=alert(1)>";
  start_cluster();
  output("srun --profile-calls -J " + shell_word(markup + "\xff") + " " + program("markup") + " " +
         shell_word(markup));
  browse("markupInSource");
  output("objcopy --strip-debug -R .note.gnu.build-id --redefine-sym " +
         shell_word("evil=</script><b>x</b>") + " markup renamed");
  output("jobwake run -- ./renamed");
  browse("markupInName");
}

TEST_F(Page, OfAFailedJobOpensWithItsDiagnosis) {
  start_cluster();
  run("srun -N4 -K --mpi=pmix --profile-calls " + program("mishaps_openmpi") + " segv 2");
  browse("crash");
}

TEST_F(Page, OfAHungJobOpensWithItsCulprit) {
  write_settings("[diagnosis]\nhang_seconds = 4");
  start_cluster();
  Started job(in_context("srun -N4 --mpi=pmix --profile-calls " + program("mishaps_openmpi") + " stuck 2"));
  ASSERT_TRUE(eventually([&] { return run("jobwake diagnose 1").out.starts_with("Job 1 is hung"); }));
  output("scancel 1");
  job.wait();
  browse("hang");
}

TEST_F(Page, OfABatchJobHasItsStepsAndItsScriptApart) {
  start_cluster();
  output(fmt::format("sbatch_and_wait --profile-calls --wrap '{0} 1 0; srun {0} 0.6 0; srun {0} 0 0.3'",
                     program("split")));
  browse("batch", "1");
}

TEST_F(Page, GivesAPythonLineTheTimeOfItsExtension) {
  write_text(work() / "work.c", "volatile double sum;\nvoid work(long n) {\n  while (n--) sum += 1;\n}\n");
  write_text(work() / "calls.py",
             "import ctypes\nlibrary = ctypes.CDLL('./work.so')\nlibrary.work(300_000_000)\n");
  output("gcc -O1 -g -shared -fPIC -o work.so work.c && jobwake run -- /usr/bin/python3 calls.py");
  browse("extension");
  output("strip -g -R .note.gnu.build-id -o bare " + program("split") + " && jobwake run -- ./bare 0.3 0");
  browse("withoutSources");
}

TEST_F(Page, ShowsGpuKernels) {
  if (!fs::exists(built("programs/gpu_work"))) GTEST_SKIP() << "needs nvcc with NVRTC and CUPTI";
  output("LD_LIBRARY_PATH=" + shell_word(built("mocks").native()) + " jobwake run --gpu -- " +
         program("gpu_work") + " known");
  browse("gpu");
}

TEST_F(Page, OfTenThousandSyntheticRanksIsSmall) {
  output("jobwake run -- " + program("split") + " 0.5 0.2");
  output(shell_word(built("bench/synthesize_job").native()) + " ../store/*/*/run-*/*.jwk ../store 7 80 125");
  browse("large", "7");
  EXPECT_LT(fs::file_size(work() / "page.html"), 5'000'000);
}

TEST_F(Page, HasNoSourceThatItsOwnerCannotRead) {
  ONLY_AS_ROOT();
  output(fmt::format("mkdir src; cp {0}/{{markup.cpp,burn.h}} src; g++ -O1 -g -o app src/markup.cpp",
                     shell_word(program_source("").native())));
  output(as_user() + "jobwake run -- ./app");
  EXPECT_THAT(output("jobwake report last --format html"), HasSubstr("1.0000000001"));
  output("chmod 700 src");
  EXPECT_THAT(output("jobwake report last --format html"),
              testing::AllOf(Not(HasSubstr("1.0000000001")), HasSubstr("may not be allowed to read")));
}

}  // namespace jobwake::test
