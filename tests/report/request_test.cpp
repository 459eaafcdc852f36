// What to ask Slurm for next time, on a cluster that counts memory.

#include "tests/support/advised.hpp"

namespace jobwake::test {

class NextRequest : public Advised {
 protected:
  void SetUp() override { start_cluster("MORE_SETTINGS=SelectTypeParameters=CR_CPU_Memory"); }

  std::string submit(const std::string& directives, const std::string& script) const {
    write_text(work() / "job.sh", fmt::format("#!/bin/bash\n{}\n{}\n", directives, script));
    return lines_of(output("sbatch --parsable --profile-calls job.sh")).at(0);
  }
  void await_end() const {
    ASSERT_TRUE(eventually([&] { return output("sleep 0.2; squeue -h").empty(); }, 200s));
  }
};

TEST_F(NextRequest, HasLinesToPasteThatRemoveTheFindings) {
  const std::string command = program("appetites") + " together 60";
  const std::string first = submit("#SBATCH --mem=1900\n#SBATCH --time=48:00:00", "srun " + command);
  const std::string failed =
      submit("#SBATCH --mem=1900\n#SBATCH --time=48:00:00", "srun " + command + "; exit 3");
  const std::string by_cpu = submit("#SBATCH -c2 --mem-per-cpu=950", command);
  await_end();
  const std::string memory = finding("memory_unused", first)["next_step"];
  const std::string time = finding("time_unused", first)["next_step"];
  EXPECT_THAT(memory, testing::MatchesRegex("#SBATCH --mem=[56]00M"));
  EXPECT_EQ(time, "#SBATCH --time=00:10:00");
  EXPECT_THAT(output("jobwake report " + first), HasSubstr("\n    " + memory + "\n"));
  EXPECT_THAT(finding("memory_unused", by_cpu)["next_step"], StartsWith("#SBATCH --mem-per-cpu=300M"));
  EXPECT_THAT(ids(by_cpu), Not(Contains("time_unused"))) << "it has no limit";

  const std::string second = submit(memory + "\n" + time, "srun " + command);
  await_end();
  for (const std::string& job : {second, failed, first + ".0"})
    EXPECT_THAT(ids(job), Not(Contains(testing::AnyOf("memory_unused", "time_unused")))) << job;
}

TEST_F(NextRequest, OfAnArrayCoversItsWorstTaskAndItsLastMoment) {
  const std::string array =
      submit("#SBATCH --mem=1900 --array=0-2",
             program("appetites") + " at_the_end $((SLURM_ARRAY_TASK_ID == 1 ? 500 : 10))");
  await_end();
  EXPECT_EQ(finding("memory_unused", array)["next_step"], "#SBATCH --mem=800M");
  EXPECT_THAT(ids(array + "_0"), Not(Contains("memory_unused")));
}

TEST_F(NextRequest, NamesWhyStepsRanInTurn) {
  const auto two_steps = [&](const std::string& directives, const std::string& options) {
    return submit(directives,
                  fmt::format("for i in 1 2; do srun -N1 -n1 {} {} & done; wait", options, habit("steady")));
  };
  const std::string whole = two_steps("#SBATCH -N1 -n2 --mem-per-cpu=300", "--whole");
  const std::string by_memory = two_steps("#SBATCH -N1 -n2 --mem=1000", "--exact");
  const std::string mended = two_steps("#SBATCH -N1 -n2 --mem=1000", "--exact --mem=200M");
  const std::string farm = two_steps("#SBATCH -N1 -n1 --mem=1000", "");
  await_end();
  EXPECT_THAT(finding("steps_in_turn", whole)["next_step"], HasSubstr("--exact"));
  EXPECT_THAT(ids(whole), Not(Contains("unused_cpus")));
  EXPECT_THAT(finding("steps_in_turn", by_memory)["next_step"], HasSubstr("--mem=200M"));
  EXPECT_THAT(ids(mended), Not(Contains("steps_in_turn")));
  EXPECT_THAT(ids(farm), Not(Contains("steps_in_turn")));
}

}  // namespace jobwake::test
