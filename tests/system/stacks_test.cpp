// Programs whose stacks are hard to unwind get their true paths, or paths that say that they are incomplete.

#include <fmt/format.h>

#include "lib/sys/text.hpp"
#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class Stacks : public EachSource {
 protected:
  Folded profile(const std::string& name, const std::string& metric = "cpu") const {
    output(jobwake_run() + program("stacks") + " " + name);
    return folded("last --metric " + metric);
  }
};
WITH_EACH_SOURCE(Stacks);

TEST_P(Stacks, WithFramesLargerThanTheCopyHaveTheirCallers) {
  output("gfortran -O2 -g -fno-inline -o forecast " +
         shell_word(SOURCE_DIR "/tests/programs/automatic_arrays.f90"));
  output(jobwake_run() + "./forecast");
  const Folded cpu = folded("last --metric cpu");
  SCOPED_TRACE(cpu.text());
  EXPECT_NEAR(cpu.seconds("weather::winds;weather::smooth") / cpu.seconds("weather::smooth"), 0.75, 0.04);
  EXPECT_NEAR(cpu.seconds("weather::tides;weather::smooth") / cpu.seconds("weather::smooth"), 0.25, 0.04);
  EXPECT_GE(report()["coverage"]["complete_path_share"], 0.99);
}

TEST_P(Stacks, ThatChangeFasterThanTheyCanBeReadAreNotGuessed) {
  write_settings("[sampling]\nhz = 1000\n[collector]\nexcerpts = false");
  const Folded cpu = profile("changing");
  const double invented =
      cpu.seconds("left;large_frame;right_leaf") + cpu.seconds("right;large_frame;left_leaf");
  EXPECT_GT(cpu.seconds("large_frame"), 1.2) << cpu.text();
  EXPECT_LT(invented / cpu.total_seconds(), 0.005) << cpu.text();
}

TEST_P(Stacks, InDeepRecursionKeepOnlyTheCallersThatLast) {
  const Folded cpu = profile("deep_and_changing");
  const double invented =
      cpu.seconds_with({"left_top", "right_bottom"}) + cpu.seconds_with({"right_top", "left_bottom"});
  EXPECT_LT(invented / cpu.total_seconds(), 0.03);
  EXPECT_GT(cpu.seconds_with({"main;deep_and_changing", "[frames omitted];plunge"}) / cpu.total_seconds(),
            0.8);
}

TEST_P(Stacks, InDeepRecursionReachMain) {
  for (const std::string name : {"deep", "deeper"}) {
    const Folded wall = profile(name, "wall");
    EXPECT_GT(wall.seconds("main;" + name + ";descend"), 0.9) << name;
    EXPECT_NEAR(wall.seconds("descend;burn"), 0.6, 0.05) << name;
    EXPECT_EQ(wall.seconds("[frames omitted]") > 0.9, name == "deeper");
  }
}

TEST_P(Stacks, InAssemblyWithoutUnwindTablesHaveTheirCallers) {
  const Folded cpu = profile("assembly");
  EXPECT_NEAR(cpu.seconds("main;assembly;count_down"), 0.6, 0.05) << cpu.text();
}

TEST_P(Stacks, InTheVdsoHaveTheirCallers) {
  const Folded cpu = profile("in_vdso");
  EXPECT_NEAR(cpu.seconds("main;in_vdso"), 0.6, 0.05) << cpu.text();
  EXPECT_THAT(report()["functions"].dump(), HasSubstr("[vdso]"));
}

TEST_P(Stacks, OfThreadsShorterThanThePeriodAreUnsampledTimeThatAddsUp) {
  const double by_kernel = std::stod(output(jobwake_run() + program("stacks") + " short_threads"));
  const Json all = report();
  EXPECT_NEAR(all["totals"]["cpu_seconds"], by_kernel, by_kernel * 0.02);
  EXPECT_NEAR(folded("last --metric cpu").total_seconds(), by_kernel, by_kernel * 0.02);
  EXPECT_GT(all["coverage"]["unsampled_cpu_seconds"], by_kernel * 0.5);
}

class Excerpts : public Sandbox {
 protected:
  void SetUp() override {
    if (::geteuid() != 0) GTEST_SKIP() << "needs root";
  }

  void expect_true_callers_of_large_frames() const {
    const Folded cpu = folded("last --metric cpu");
    SCOPED_TRACE(cpu.text());
    const double right = cpu.seconds("main;changing;left;large_frame;left_leaf") +
                         cpu.seconds("main;changing;right;large_frame;right_leaf");
    EXPECT_GT(right / cpu.seconds("large_frame"), 0.95);
    EXPECT_LT(
        (cpu.seconds("left;large_frame;right_leaf") + cpu.seconds("right;large_frame;left_leaf")) / right,
        0.005);
  }
};

TEST_F(Excerpts, HaveTheCallersOfLargeFramesThatChangeFast) {
  output("jobwake run --hz 499 -- " + as_user() + program("stacks") + " changing");
  expect_true_callers_of_large_frames();
}

TEST_F(Excerpts, ComeWithForwardedSamplesToo) {
  write_settings("[collector]\nmax_inherited_events = 0");
  output(shell_word(SOURCE_DIR "/tests/support/in_step_cgroup.sh") + " jobwake run --hz 499 -- " +
         program("stacks") + " changing");
  EXPECT_TRUE(only_recording().progress.value().forwards_samples);
  expect_true_callers_of_large_frames();
}

class OpenMp : public Sandbox, public testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(BuiltBy, OpenMp, testing::Values("gcc", "clang"), parameter_name);

TEST_P(OpenMp, WorkersAreShownUnderTheirRegionAndSpinningIsWaiting) {
  output(fmt::format("{} -O2 -g -fopenmp -o regions {}", GetParam(),
                     shell_word(SOURCE_DIR "/tests/programs/regions.c")));
  output("OMP_WAIT_POLICY=active jobwake run -- ./regions");
  const Folded cpu = folded("last --metric cpu");
  SCOPED_TRACE(cpu.text());
  const auto under = [&](const std::string& caller, const std::string& callee) {
    return cpu.seconds_with({caller, callee});
  };
  EXPECT_NEAR(under("main;first;solve", "stencil"), 0.6, 0.06);
  EXPECT_NEAR(under("main;first;solve", "boundary"), 0.2, 0.05);
  EXPECT_NEAR(under("main;second;solve", "stencil"), 0.3, 0.05);
  EXPECT_NEAR(under("main;lopsided", "stencil"), 0.4, 0.06);
  const Json all = report();
  EXPECT_NEAR(all["time"]["compute"]["seconds"], 1.6, 0.1);
  EXPECT_GT(all["time"]["openmp_wait"]["seconds"], 0.15);
  // The two regions of `solve` stay apart.
  const auto region_of = [&](const char* callee) {
    return all["call_tree"][entry_of(all["call_tree"], callee)["parent"].get<size_t>()];
  };
  EXPECT_NE(region_of("stencil")["function"], region_of("boundary")["function"]);
}

}  // namespace jobwake::test
