// `srun --profile-calls` on a real cluster.

#include <csignal>

#include "tests/support/cluster.hpp"
#include "tests/support/unstarted.hpp"

namespace jobwake::test {

using Slurm = Cluster;

class SlurmSplit : public Cluster, public testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(Linked, SlurmSplit, testing::Values("split", "split_static"), parameter_name);

TEST_P(SlurmSplit, GivesThePlantedAnswer) {
  const Outcome outcome = run("srun --profile-calls " + program(GetParam()) + " 4 1");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  expect_split(folded("1.0"), 1);
  EXPECT_EQ(report()["blocking"][0]["function"], "nap");
  EXPECT_THAT(lines_of(outcome.err),
              ElementsAre(StartsWith("jobwake: Job 1.0 (split"), HasSubstr("Hottest: burn"),
                          "jobwake: For the report, run: jobwake report 1.0"));
}

using SlurmWithoutPerf = Unstarted<>;

TEST_F(SlurmWithoutPerf, SamplesBySignal) {
  start_cluster((work() / program("refuse_perf")).native());
  output(as_user() + "srun --profile-calls " + program("split") + " 4 1");
  EXPECT_EQ(report()["coverage"]["source"], "signal");
  expect_split(folded(), 1);
}

TEST_F(Slurm, RecordsEachRanksNodeAndExitStatusInOneFileANode) {
  const Outcome outcome =
      run("srun -N3 --ntasks-per-node=2 -m cyclic -J 'my job' --profile-calls=hz=200 sh -c 'exit "
          "$((SLURM_PROCID == 4 ? 5 : "
          "0))'");
  EXPECT_EQ(outcome.status, 5);
  EXPECT_EQ(files_under(store()).size(), 3);
  EXPECT_THAT(files_under(spool()), IsEmpty());
  const Json all = report("1");
  EXPECT_EQ(all["job"]["name"], "my job");
  EXPECT_EQ(all["job"]["cluster"], "private");
  EXPECT_EQ(all["job"]["partition"], "all");
  EXPECT_EQ(all["job"]["exit_code"], 5);
  EXPECT_EQ(all["coverage"]["hz"], 200);
  EXPECT_EQ(all["coverage"]["ranks_expected"], 6);
  ASSERT_EQ(all["coverage"]["ranks_recorded"], 6);
  for (int rank = 0; rank < 6; ++rank) {
    EXPECT_EQ(all["ranks"][rank]["node"], "n" + std::to_string(1 + rank % 3));
    EXPECT_EQ(all["ranks"][rank]["exit_code"], rank == 4 ? 5 : 0);
  }
}

TEST_F(Slurm, KeepsTheLibraryFromAStaticProgramOnlyIfItIsGivenAnotherRoot) {
  const std::string look = "srun --profile-calls " + program("launcher_static") +
                           " grep -qs libjobwake_rank /proc/self/maps image";
  output("mkdir -p image/lib64");
  EXPECT_EQ(run(look).status, 0);
  output("ln -s /only/inside image/lib64/ld-linux-x86-64.so.2");
  EXPECT_EQ(run(look + " 2>&1 | grep -c 'exit code'").out, "1\n");
}

TEST_F(Slurm, GivesMinMeanAndMaxAcrossRanks) {
  output("srun -N3 --profile-calls sh -c 'exec " + program("split") + " 0.$((SLURM_PROCID * 3 + 3)) 0'");
  const Json burn = entry_of(report()["functions"], "burn")["total"];
  EXPECT_NEAR(burn["min"], 0.3, 0.04);
  EXPECT_NEAR(burn["mean"], 0.6, 0.04);
  EXPECT_NEAR(burn["max"], 0.9, 0.04);
  EXPECT_EQ(burn["max_rank"], 2);
  EXPECT_NEAR(folded("last --ranks 0,2 --metric cpu").seconds("burn"), 1.2, 0.08);
}

TEST_F(Slurm, LeavesAJobWithoutTheOptionUntouched) {
  const std::string probe = " sh -c 'env | grep -i jobwake[_=]; env | grep LD_PRELOAD; pgrep -f ^" +
                            collector().native() + "; true'";
  ASSERT_THAT(run("srun --profile-calls" + probe).out, Not(IsEmpty()))
      << "the probe must be able to see a collector";
  output("rm -r ../store/* ../spool/*");
  for (const std::string option : {"", "--profile-calls=off"}) {
    const Outcome outcome = run("srun -N2 " + option + probe + " | grep -v _SLURM_SPANK_OPTION_.*=off");
    EXPECT_EQ(outcome.out + outcome.err, "");
  }
  EXPECT_TRUE(fs::is_empty(store()));
  EXPECT_TRUE(fs::is_empty(spool()));
}

TEST_F(Slurm, KeepsAllButTheLastSecondWhenRanksAndCollectorsAreKilledTogether) {
  Started job(in_context("srun -N2 --profile-calls " + program("behaviours") + " forever"));
  const auto used_seconds = [&](int rank) {
    return std::atof(read_text(work() / ("progress." + std::to_string(rank))).c_str());
  };
  ASSERT_TRUE(eventually([&] { return used_seconds(0) > 2.5 && used_seconds(1) > 2.5; }));
  const std::vector<pid_t> pids = collector_pids();
  ASSERT_EQ(pids.size(), 2);
  output("kill -KILL " + std::to_string(pids[0]) + " " + std::to_string(pids[1]) + "; scancel 1.0");
  const Outcome outcome = job.wait();

  EXPECT_THAT(outcome.err, HasSubstr("jobwake: For the stacks, run: jobwake diagnose 1.0"));

  const Json all = report("1.0");
  EXPECT_THAT(all["coverage"]["notes"].dump(), HasSubstr("n[1-2]: the collector was killed with the ranks"));
  for (int rank = 0; rank < 2; ++rank) {
    EXPECT_EQ(all["ranks"][rank]["signal"], SIGKILL);
    EXPECT_GT(folded("1.0 --ranks " + std::to_string(rank)).seconds("main;forever"), used_seconds(rank) - 1);
  }
  EXPECT_THAT(files_under(spool()), IsEmpty());
}

TEST_F(Slurm, PublishesCheckpointsOfARunningStep) {
  write_settings("checkpoint_seconds = 1");
  Started job(in_context("srun --profile-calls " + program("behaviours") + " forever"));
  ASSERT_TRUE(eventually([&] { return run("jobwake report 1").status == 0; }));
  EXPECT_EQ(report("1")["job"]["state"], "unfinished");
  EXPECT_GT(folded("1").seconds("main;forever"), 0);
  output("scancel 1");
  job.wait();
  EXPECT_EQ(report("1")["job"]["signal"], SIGTERM);
  EXPECT_EQ(files_under(store()).size(), 1);
}

TEST_F(Slurm, ProfilesABatchScriptAndItsSteps) {
  output("sbatch_and_wait --profile-calls --array=4 -n2 -o out --wrap 'srun " + program("split") +
         " 0.2 0; srun -n1 true'");
  EXPECT_THAT(read_text(work() / "out"), HasSubstr("jobwake report 1_4"));
  const Json all = report("1_4");
  EXPECT_EQ(all["job"]["steps"].size(), 3);
  EXPECT_EQ(all["coverage"]["ranks_recorded"], 3);
  EXPECT_EQ(report("1.0")["coverage"]["ranks_recorded"], 2);
  EXPECT_EQ(report("1_4.batch")["ranks"][0]["node"], "n1");
}

TEST_F(Slurm, NamesTheComponentsOfAHeterogeneousBatchJob) {
  ONLY_IN_FULL_TESTS();
  write_text(
      work() / "job",
      "#!/bin/sh\n#SBATCH -n1\n#SBATCH hetjob\n#SBATCH -n2\nsrun --profile-calls --het-group=1 true\n");
  output("sbatch --wait -o out job");
  EXPECT_EQ(report("1+1")["coverage"]["ranks_recorded"], 2);
}

TEST_F(Slurm, AStepCanOptOutOfItsScriptsProfile) {
  output(
      "sbatch_and_wait --profile-calls -o out --wrap 'env | grep -c ^LD_PRELOAD; srun --profile-calls=off "
      "env "
      "| grep -c -e ^LD_PRELOAD -e ^JOBWAKE; true'");
  EXPECT_THAT(other_lines(read_text(work() / "out")), ElementsAre("1", "0"));
}

TEST_F(Slurm, RefusesABadOptionBeforeTheJobStarts) {
  const Outcome outcome = run("srun --profile-calls=hertz=5 touch started");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("unknown option 'hertz=5'"));
  EXPECT_FALSE(fs::exists(work() / "started"));
}

TEST_F(Slurm, RunsUnprofiledWithOneLineWhenTheSettingsAreWrong) {
  write_settings("[sampling]\nhz = 'fast'");
  const Outcome outcome = run("srun -N4 --profile-calls echo ran");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(lines_of(outcome.out).size(), 4);
  EXPECT_THAT(lines_of(outcome.err),
              ElementsAre(HasSubstr("jobwake.toml:5: 'hz' in [sampling] must be a whole number")));
}

}  // namespace jobwake::test
