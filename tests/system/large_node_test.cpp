// Steps whose samples a BPF program forwards. The cgroup is made as Slurm makes it; AsASite has Slurm's own.

#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class LargeNode : public Sandbox {
 protected:
  void SetUp() override {
    if (::geteuid() != 0) GTEST_SKIP() << "needs root";
    write_settings("[collector]\nmax_inherited_events = 0");
  }

  static std::string in_a_step() { return shell_word(SOURCE_DIR "/tests/support/in_step_cgroup.sh") + " "; }
};

TEST_F(LargeNode, HasTheSameProfileFromOneInheritedEvent) {
  output(in_a_step() + "jobwake run -- sh -c '" + program("split") + " 1 1; /bin/true'");
  EXPECT_TRUE(only_recording().progress.value().forwards_samples);
  const Json coverage = report()["coverage"];
  EXPECT_EQ(coverage["lost_samples"], 0);
  EXPECT_NEAR(folded().seconds("main;phase_a;burn"), 0.6, 0.06);
  EXPECT_GT(folded().seconds("main;nap"), 0.8);
  EXPECT_THAT(report()["programs"].dump(), HasSubstr("true"));
}

TEST_F(LargeNode, GetsNoSampleOfASetuidProgramOrOfAStranger) {
  output("cp " + program("split") + " privileged && chmod u+s privileged && cp split stranger");
  output(in_a_step() + "sh -c './stranger 1 0 & jobwake run -- " + as_user() +
         "sh -c \"./privileged 1 0; ./split 0 0.3\"; wait'");
  EXPECT_TRUE(only_recording().progress.value().forwards_samples);
  EXPECT_THAT(output("jobwake export last"), testing::AllOf(HasSubstr("nap"), Not(HasSubstr("phase_a"))));
  EXPECT_EQ(report()["coverage"]["lost_samples"], 0);
}

TEST_F(LargeNode, InheritsItsEventsOutsideOfAStepsCgroup) {
  output("jobwake run -- " + program("split") + " 0.3 0");
  EXPECT_FALSE(only_recording().progress.value().forwards_samples);
  EXPECT_GT(folded().seconds("main;phase_a;burn"), 0.1);
}

}  // namespace jobwake::test
