// The account of a job's core time and its nodes' memory, under Slurm.

#include <fmt/format.h>

#include "tests/support/mishap.hpp"

namespace jobwake::test {

class Account : public Mishap {
 protected:
  /// Other tests share this machine's CPUs.
  Account() { write_settings("[diagnosis]\nhang_seconds = 4\n[findings]\ncpu_wait_percent = 100"); }

  std::string batch(const std::string& options, const std::string& script) const {
    write_text(work() / "job.sh", "#!/bin/bash\n" + script + "\n");
    return lines_of(output("sbatch --parsable " + options + " job.sh")).at(0);
  }
  void await_end() const {
    ASSERT_TRUE(eventually([&] { return output("sleep 0.2; squeue -h").empty(); }, 200s));
  }
  static double share(const Json& report, const char* part) {
    return report["account"][part].get<double>() / report["allocation"]["core_seconds"].get<double>();
  }
  static std::vector<std::string> finding_ids(const Json& report) {
    std::vector<std::string> ids;
    for (const Json& finding : report["findings"]) {
      if (finding["id"] != "too_short") ids.push_back(finding["id"]);
    }
    return ids;
  }
};

TEST_F(Account, IsTheSameInTheReportItsPageAndTheNight) {
  output("srun -N2 -n4 -c2 --mpi=pmix --profile-calls " + program("heat_openmpi"));
  const Json all = report();
  const Json night = Json::parse(output("jobwake nightly --format json --since yesterday"))["totals"];
  const std::string page = output("jobwake report last --format html");
  double sum = 0;
  for (const auto& [part, seconds] : all["account"].items()) {
    sum += seconds.get<double>();
    EXPECT_NEAR(night["account"][part].get<double>() * 3600, seconds, 0.001) << part;
    EXPECT_THAT(page,
                testing::ContainsRegex(fmt::format(R"("key":"{}"[^}}]*"seconds":{})", part, seconds.dump())));
  }
  EXPECT_NEAR(sum, all["allocation"]["core_seconds"], 0.001);
  EXPECT_NEAR(night["efficiency"]["total"], all["efficiency"]["total"], 1e-6);
  // The ranks' last sleep, in MPI_Finalize, may come after the last look at them.
  EXPECT_NEAR(all["efficiency"]["total"], share(all, "work") / (1 - share(all, "unknown")), 1e-6);
  double stake_hours = 0;
  for (const Json& finding : all["findings"]) stake_hours += finding["core_hours"].get<double>();
  EXPECT_GT(stake_hours, 0);
  EXPECT_LE(stake_hours * 3600, sum - all["account"]["work"].get<double>());
  for (const Json& rank : all["ranks"])
    EXPECT_LT(rank["written_bytes"], 1 << 20) << "MPI's sockets are no files";
}

TEST_F(Account, HasAStepThatWasNotProfiledAsUnknown) {
  const std::string profiled = "srun -n1 --profile-calls " + program("split") + " 3 0";
  const std::string partly = batch("-N1 -n4", profiled + "\nsrun -n4 sleep 8\n" + profiled);
  const std::string wholly = batch("-N1 -n4 --profile-calls", profiled);
  await_end();
  const Json unseen = report(partly);
  EXPECT_THAT(finding_ids(unseen), IsEmpty());
  EXPECT_GE(unseen["account"]["unknown"], 4 * 8);
  const Json seen = report(wholly);
  EXPECT_THAT(finding_ids(seen), ElementsAre("unused_cpus"));
  EXPECT_GT(share(seen, "idle"), 0.7);
}

TEST_F(Account, HasNoWasteInASuspension) {
  ONLY_AS_ROOT();
  const std::string job = batch("--profile-calls", "touch started; srun " + program("split") + " 6 0");
  ASSERT_TRUE(eventually(
      [&] { return run("jobwake diagnose --format json " + job).out.find("burn") != std::string::npos; }));
  output("scontrol suspend " + job + "; sleep 14; scontrol resume " + job);
  await_end();
  const Json all = report(job);
  // Slurm gives the tasks two seconds between SIGTSTP and SIGSTOP.
  EXPECT_NEAR(all["account"]["paused"], 13, 2.5);
  EXPECT_LT(all["account"]["idle"], 3);
  EXPECT_THAT(finding_ids(all), IsEmpty());
}

TEST_F(Account, OfAJobThatDiedOrHungGivesNoAdviceFromItsEnd) {
  run(srun("-K") + mishap("segv"));
  EXPECT_THAT(finding_ids(report()), IsEmpty());
  EXPECT_EQ(report()["next_step"], diagnosis()["next_step"]);

  Started job(in_context(srun() + mishap("stuck")));
  await_hang("2");
  output("scancel 2");
  job.wait();
  const Json all = report("2");
  EXPECT_THAT(finding_ids(all), IsEmpty());
  EXPECT_NEAR(all["account"]["hung"], 4 * diagnosis("2")["hang"]["seconds"].get<double>(), 0.01);
  EXPECT_EQ(all["next_step"], diagnosis("2")["next_step"]);
}

TEST_F(Account, BlamesNoManagerForWaiting) {
  output("srun -N2 --mpi=pmix --profile-calls /usr/bin/python3 " + program_source("everyday.py").native() +
         " manager");
  EXPECT_THAT(finding_ids(report()), IsEmpty());
  EXPECT_THAT(report()["next_step"].dump(), Not(HasSubstr("waits for")));
}

class NodesMemory : public Account {
 protected:
  void SetUp() override { start_cluster("MORE_SETTINGS=SelectTypeParameters=CR_CPU_Memory"); }
};

TEST_F(NodesMemory, HasWorkersTogetherAsARiskAndAMappedFileNotAtAll) {
  const double truth =
      std::stod(output("srun --mem=420 --profile-calls " + program("appetites") + " together 100"));
  const Json all = report();
  EXPECT_NEAR(all["ranks"][0]["node_peak_bytes"], truth, 0.05 * truth);
  ASSERT_THAT(finding_ids(all), ElementsAre("memory_near_limit"));
  EXPECT_EQ(all["findings"][0]["risk"], true);
  EXPECT_EQ(all["findings"][0]["core_hours"], 0);

  output("head -c 100M /dev/zero >table.bin; srun -N1 -n4 --mem=420 --profile-calls ./appetites mapped 100");
  EXPECT_THAT(finding_ids(report()), IsEmpty());
  EXPECT_LT(report()["ranks"][0]["node_peak_bytes"], 10 << 20);
}

}  // namespace jobwake::test
