// Each finding, from a real program that has the fault; and none from programs that have none.

#include <fmt/format.h>

#include "tests/support/unstarted.hpp"

namespace jobwake::test {

class Findings : public Unstarted<> {
 protected:
  void run_mpi(const std::string& options, const std::string& arguments) {
    if (!std::exchange(has_cluster_, true)) start_cluster();
    output(fmt::format("srun --mpi=pmix --profile-calls {} {} {}", options, program("habits_openmpi"),
                       arguments));
  }

  /// Without that of a machine which is busy with something else.
  std::vector<Json> own_findings(const std::string& job) const {
    std::vector<Json> findings = report(job)["findings"];
    std::erase_if(findings, [](const Json& finding) { return finding["id"] == "waiting_for_cpu"; });
    return findings;
  }

  std::vector<std::string> ids(const std::string& job = "last") const {
    std::vector<std::string> all;
    for (const Json& finding : own_findings(job)) all.push_back(finding["id"]);
    return all;
  }

  Json only(const std::string& id) const {
    if (ids() != std::vector{id}) throw std::runtime_error(output("jobwake report last"));
    return own_findings("last").front();
  }

  bool has_cluster_ = false;
};

TEST_F(Findings, OfHealthyProgramsAreNone) {
  run_mpi("-N2", "none 1.5");
  EXPECT_THAT(ids(), IsEmpty()) << output("jobwake report last");
  output("srun -c2 --profile-calls " + program("local_habits"));
  EXPECT_THAT(ids(), IsEmpty()) << output("jobwake report last");
  write_settings("[findings]\nmin_samples = 5000");
  EXPECT_THAT(ids(), ElementsAre("too_short"));
}

TEST_F(Findings, BlameAnImbalanceOnTheWorkAndNotOnTheWait) {
  run_mpi("-N2", "imbalance 1");
  const Json finding = only("load_imbalance");
  EXPECT_THAT(finding["summary"], testing::ContainsRegex(fmt::format(
                                      "rank 1 .* burn .* extra_work .habits.c:{}.. Balance would save 0.[45]",
                                      line_of("habits.c", "/* extra */"))));
  EXPECT_THAT(finding["evidence"], HasSubstr(fmt::format("habits.c:{}", line_of("habits.c", "/* waits */"))));
  EXPECT_EQ(finding["place"]["function"], "burn");
  EXPECT_NEAR(finding["core_hours"].get<double>() * 3600, 1, 0.2);
  EXPECT_THAT(output("jobwake report last"),
              testing::ContainsRegex(
                  "\n  1. Load imbalance.*\n.*\n +At stake: [01].. core-seconds.\n +Next: Divide"));
  EXPECT_THAT(ids("last --ranks 1"), IsEmpty());
  write_settings("[findings]\nimbalance_percent = 40");
  EXPECT_THAT(ids(), IsEmpty());
}

TEST_F(Findings, NameTheCallSiteOfMuchCommunication) {
  run_mpi("-N2", "chatter 0.4");
  const Json finding = only("communication_bound");
  EXPECT_THAT(finding["summary"], HasSubstr("MPI_Allreduce from chatter"));
  EXPECT_EQ(finding["place"]["line"], line_of("habits.c", "/* chatters */"));
}

TEST_F(Findings, TellIoOfAllRanksFromThatOfOne) {
  run_mpi("-N2", "all_write 0.4");
  EXPECT_EQ(only("io_bound")["place"]["line"], line_of("habits.c", "/* saves */"));
  run_mpi("-N2", "one_writes 0.4");
  const Json finding = only("io_on_one_rank");
  EXPECT_THAT(finding["summary"], StartsWith("Rank 0 does the I/O of all 2 ranks"));
  EXPECT_EQ(finding["place"]["line"], line_of("habits.c", "/* saves */"));
}

TEST_F(Findings, TellASlowNodeFromAnImbalance) {
  // Six ranks are more than this machine may have cores for.
  write_settings("[findings]\ncpu_wait_percent = 100");
  run_mpi("-N3 -n6 --ntasks-per-node=2", "slow_node 0.4");
  EXPECT_THAT(only("slow_node")["next_step"], HasSubstr("--exclude=n2"));
}

TEST_F(Findings, TellASerialSectionFromUnevenThreads) {
  output("jobwake run -- " + program("local_habits") + " serial");
  EXPECT_EQ(only("serial_section")["place"]["function"], "alone");
  output("OMP_WAIT_POLICY=active jobwake run -- ./local_habits uneven");
  EXPECT_EQ(only("idle_threads")["place"]["function"], "burn");
}

TEST_F(Findings, TellBadBindingFromUnusedCpus) {
  start_cluster();
  output("srun -N1 -n2 --profile-calls taskset -c 0 " + program("split") + " 0.5 0");
  EXPECT_THAT(only("ranks_share_cores")["summary"], HasSubstr("ranks 0-1 are all bound to CPU 0 of n1"));
  output("srun -c4 --profile-calls ./split 1.1 0");
  EXPECT_THAT(only("unused_cpus")["summary"], HasSubstr("of the job's 4 CPUs"));
}

TEST_F(Findings, TellFullMemoryFromGrowingMemory) {
  start_cluster("MORE_SETTINGS=SelectTypeParameters=CR_CPU_Memory");
  Started large(in_context("srun --mem=470 --profile-calls " + program("local_habits") + " large"));
  ASSERT_TRUE(eventually([&] { return !files_under(spool()).empty(); }));
  output("srun -w n2 --mem=1000 --profile-calls ./local_habits leak");
  ASSERT_EQ(large.wait().status, 0);
  EXPECT_THAT(ids("1"), ElementsAre("memory_near_limit"));
  const Json growing = only("memory_growing");
  EXPECT_THAT(growing["summary"], HasSubstr("would reach the limit in another"));
  EXPECT_EQ(growing["place"]["module"], (work() / "local_habits").native());
}

TEST_F(Findings, OfSeveralStepsAreRankedAndNameTheirStep) {
  ONLY_IN_FULL_TESTS();
  start_cluster();
  output(
      fmt::format("sbatch_and_wait -N2 --profile-calls --wrap 'srun --mpi=pmix {0} imbalance 0.6; srun "
                  "--mpi=pmix {0} chatter 0.8'",
                  program("habits_openmpi")));
  ASSERT_THAT(ids(), ElementsAre("communication_bound", "load_imbalance"));
  EXPECT_THAT(report()["findings"][1]["summary"], HasSubstr("That is step 1.0."));
}

TEST_F(Findings, OfLammpsHaveAnImbalanceOnlyWithoutItsBalancing) {
  ONLY_IN_FULL_TESTS();
  start_cluster();
  output(
      "cp /usr/share/lammps/examples/balance/in.balance with; grep -v -e '^fix.* balance' -e ^thermo_style "
      "with >without");
  for (const char* input : {"without", "with"})
    output(
        fmt::format("srun -N2 --mpi=pmix --profile-calls lmp -in {} -var x 200 -var y 80 -var d 80 -var v "
                    "0.5 -var w 0.3 -log none",
                    input));
  fmt::print("{}\n", output("jobwake diff 1 2"));
  EXPECT_THAT(ids("2"), Not(Contains("load_imbalance")));
  // With `timer sync` and shared memory, LAMMPS itself measures 3%. All ranks rebuild their lists in the same
  // steps, and the network's delays are no lateness.
  const Json balanced = report("2");
  double wait_seconds = 0;
  for (const Json& site : balanced["mpi_calls"]) wait_seconds += site["wait_seconds"].get<double>();
  EXPECT_LT(wait_seconds / 2, 0.06 * balanced["job"]["elapsed_seconds"].get<double>());
  ASSERT_THAT(ids("1"), Contains("load_imbalance"));
  EXPECT_THAT(report("1")["findings"][0]["place"]["function"], StartsWith("LAMMPS_NS::PairLJCut::compute"));
  const Json difference = Json::parse(output("jobwake diff 1 2 --format json"));
  EXPECT_THAT(difference["changes"][0]["frames"][0]["function"], StartsWith("MPI_"));
  EXPECT_LT(difference["changes"][0]["change_seconds"], 0);
}

}  // namespace jobwake::test
