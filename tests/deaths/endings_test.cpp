// Each way in which a job can end, as sacct has it, and as every command tells it with and without Slurm.

#include <map>

#include "lib/sys/text.hpp"
#include "tests/support/death_table.hpp"
#include "tests/support/unstarted.hpp"

namespace jobwake::test {

class Endings : public Unstarted<DeathTable> {
 protected:
  struct Expected {
    std::string job;
    std::string verdict;
    std::string said;
  };

  std::string submit(const std::string& script, const std::string& options = "") const {
    write_text(work() / "job.sh", "#!/bin/bash\n" + script + "\n");
    return lines_of(output("sbatch --parsable --profile-calls --open-mode=append " + options + " job.sh"))
        .at(0);
  }
  std::string printed(const std::string& job) const { return read_text(work() / ("slurm-" + job + ".out")); }
  /// Until its script has said that it has started.
  std::string start(const std::string& script, const std::string& options = "") const {
    const std::string job = submit(script, options);
    EXPECT_TRUE(eventually([&] { return printed(job).find("started") != std::string::npos; }))
        << printed(job);
    return job;
  }
  void await_end(Duration patience = 60s) const {
    ASSERT_TRUE(
        eventually([&] { return output("sleep 0.1; squeue -h -t running,completing").empty(); }, patience));
  }

  /// Of the first run.
  std::string booked_state(const std::string& job) const {
    std::string state;
    EXPECT_TRUE(eventually([&] {
      const std::string text = output("sacct -nXDP -o state -j " + job);
      state = text.substr(0, text.find_first_of(" \n"));
      return !state.empty() && state != "RUNNING" && state != "PENDING";
    }));
    return state;
  }

  void expect_one_story(const std::vector<Expected>& all) const {
    static const std::map<std::string, std::string> states{
        {"completed", "COMPLETED"}, {"failed", "FAILED"},
        {"crash", "FAILED"},        {"cancelled", "CANCELLED"},
        {"timeout", "TIMEOUT"},     {"requeued", "REQUEUED"},
        {"preempted", "PREEMPTED"}, {"out_of_memory", "OUT_OF_MEMORY"}};
    for (const auto& [job, verdict, said] : all) {
      EXPECT_EQ(booked_state(job), states.at(verdict)) << job;
      for (const std::string jobwake : {"jobwake ", "PATH=../prefix/bin jobwake "}) {
        const Diagnosed found(output(jobwake + "diagnose --format json " + job));
        SCOPED_TRACE(jobwake + found.headline() + "\n" + printed(job));
        EXPECT_EQ(found["verdict"], verdict);
        EXPECT_THAT(found.headline(), HasSubstr(said));
        EXPECT_EQ(Json::parse(output(jobwake + "report --format json " + job))["job"], found["job"]);
        Json listed = Json::parse(output(jobwake + "list --format json"))["jobs"];
        for (Json& each : listed) {
          for (const char* key : {"signature", "cause_kind", "efficiency"}) each.erase(key);
        }
        EXPECT_THAT(listed, Contains(found["job"]));
      }
    }
    const auto is_failed = [](const Expected& each) {
      return each.verdict == "failed" || each.verdict == "crash" || each.verdict == "timeout" ||
             each.verdict == "out_of_memory";
    };
    EXPECT_EQ(Json::parse(output("jobwake nightly --date today --format json"))["totals"]["failed_jobs"],
              std::ranges::count_if(all, is_failed));
  }

  const std::string sleeper_ =
      "sh -c 'echo $$ >pid.$SLURM_JOB_ID.${SLURM_PROCID}; [ $SLURM_PROCID != 0 ] || echo started; exec sleep "
      "100'";
};

#define WITH_ACCOUNTING(variables)                                                      \
  if (const std::string obstacle = start_with_accounting(variables); !obstacle.empty()) \
  GTEST_SKIP() << obstacle

TEST_F(Endings, ByTheJobItselfOrByAUser) {
  WITH_ACCOUNTING("");
  std::vector<Expected> all{{submit("srun true"), "completed", "completed"},
                            {submit("srun ./deaths silent"), "failed", "exited with code 3"},
                            {submit("srun ./deaths segv"), "crash", "SIGSEGV"},
                            {submit("srun grep -q x /dev/null || srun true"), "completed", "completed"},
                            {submit("scancel $SLURM_JOB_ID; sleep 100"), "cancelled", "was cancelled"}};
  const auto add = [&](const std::string& job, const std::string& act, const std::string& verdict,
                       const std::string& said) {
    output(fmt::format("job={}; {}", job, act));
    all.push_back({job, verdict, said});
  };
  const std::string kill = "until [ -s pid.$job.{0} ]; do sleep 0.1; done; kill -KILL $(cat pid.$job.{0})";
  add(start("srun " + sleeper_), "scancel $job", "cancelled", "was cancelled after");
  add(start("SLURM_JOB_END_TIME=1 srun " + sleeper_), "scancel $job", "cancelled", "was cancelled after");
  add(start("srun ./deaths saves_badly"), "scancel $job", "cancelled", "While it was being ended, rank 0");
  add(start("exec ./deaths waits"), "scancel --batch --signal=TERM $job", "completed", "completed");
  add(start("srun " + sleeper_ + "\ntrue"), "scancel $job.0", "completed", "but its step 0 was cancelled");
  add(start("srun " + sleeper_), fmt::format(fmt::runtime(kill), 0), "failed", "was killed by SIGKILL");
  add(start(sleeper_ + "\nexit"), fmt::format(fmt::runtime(kill), 0), "failed", "was killed by SIGKILL");
  add(start("srun -K " + sleeper_, "-N4"), fmt::format(fmt::runtime(kill), 2), "failed",
      "Rank 2 on n3 was killed by SIGKILL");
  add(start("srun " + sleeper_), "scontrol requeuehold $job", "requeued", "was requeued");
  add(start("trap 'scontrol requeuehold $SLURM_JOB_ID; exit' USR1\necho started\nsleep 100 & wait"),
      "scancel --batch --signal=USR1 $job", "requeued", "was requeued");
  await_end();
  expect_one_story(all);
}

TEST_F(Endings, ByAKillOfOneRankUnderMpirun) {
  start_cluster();
  const std::string job = start(
      "mpirun.openmpi --allow-run-as-root --bind-to none --oversubscribe -n 2 sh -c 'echo $$ "
      ">pid.$OMPI_COMM_WORLD_RANK; exec " +
          program("mishaps_openmpi") + " compute 1'",
      "-n2 -N1");
  output("kill -KILL $(cat pid.1)");
  await_end();
  EXPECT_EQ(diagnosis(job)["verdict"], "failed");
  EXPECT_THAT(diagnosis(job).headline(), HasSubstr("Rank 1 on n1 was killed by SIGKILL"));
}

TEST_F(Endings, ByPreemption) {
  WITH_ACCOUNTING(
      "MORE_SETTINGS=$'PreemptType=preempt/partition_prio\\nPreemptMode=CANCEL\\n"
      "PartitionName=urgent Nodes=n1 PriorityTier=9 State=UP'");
  const std::string job = start("srun " + sleeper_, "-w n1 --exclusive");
  output("srun -p urgent true");
  await_end();
  expect_one_story({{job, "preempted", "was preempted"}});
}

TEST_F(Endings, ByLackOfMemory) {
  if (::geteuid() != 0 || !(as_a_site() || fs::exists("/sys/fs/cgroup/freezer")))
    GTEST_SKIP() << "needs root and cgroups of version 1";
  WITH_ACCOUNTING("WITH_CGROUPS=1");
  const std::string job = submit("./deaths takes_memory", "--mem=200");
  await_end();
  expect_one_story({{job, "out_of_memory", "lack of memory"}});
  const std::string advice = diagnosis(job)["next_step"];
  ASSERT_THAT(advice, StartsWith("Ask for --mem="));
  const std::string option(split(split(advice, ':').front(), ' ').back());
  EXPECT_LE(std::stoi(option.substr(6)), 1200) << "it needs 900 MiB";
  EXPECT_EQ(run("srun " + option + " ./deaths takes_memory").status, 0);
}

TEST_F(Endings, ByTimeLimits) {
  ONLY_IN_FULL_TESTS();
  WITH_ACCOUNTING("");
  const std::vector<Expected> all{
      {submit("srun sleep 300", "--time=1"), "timeout", "ran out of time"},
      {submit("srun --time=1 sleep 300\ntrue"), "completed", "but its step 0 ran out of time"}};
  ASSERT_TRUE(eventually([&] { return output("sleep 1; squeue -h").empty(); }, 200s));
  expect_one_story(all);
  EXPECT_THAT(printed("2"), HasSubstr("jobwake: Job 2 ran out of time"));
}

TEST_F(Endings, OfRequeuedRunsAddUp) {
  start_cluster("MORE_SETTINGS='AuthInfo=socket='" + cluster().native() + "/run/munge.socket,cred_expire=5");
  const std::string job = submit(
      "srun sleep 2\n[ -n \"$SLURM_RESTART_COUNT\" ] || { scontrol requeue $SLURM_JOB_ID; sleep 100; }");
  ASSERT_TRUE(eventually([&] { return output("sleep 0.2; squeue -h").empty(); }, 200s));
  EXPECT_EQ(diagnosis(job + " --run 1")["verdict"], "requeued");
  const Diagnosed last = diagnosis(job);
  EXPECT_EQ(last["verdict"], "completed");
  EXPECT_THAT(last.headline(), HasSubstr("It has run 2 times"));
  const Json both = report(job + " --all-runs");
  const Json first = report(job + " --run 1");
  const Json second = report(job);
  EXPECT_EQ(both["job"]["elapsed_seconds"], last["runs"]["elapsed_seconds"]);
  EXPECT_NEAR(both["totals"]["rank_seconds"],
              first["totals"]["rank_seconds"].get<double>() + second["totals"]["rank_seconds"].get<double>(),
              0.001);
  EXPECT_EQ(both["ranks"].size(), 2);
}

TEST_F(Endings, OfAShellThatWaitsForInputIsNoHang) {
  write_settings("[diagnosis]\nhang_seconds = 4");
  start_cluster();
  Started job(in_context("mkfifo keys; srun --profile-calls bash <>keys"));
  ASSERT_TRUE(eventually([&] {
    const Outcome outcome = run("sleep 0.5; jobwake diagnose --format json 1");
    return outcome.status == 0 && Diagnosed(outcome.out)["job"]["elapsed_seconds"] > 5;
  }));
  output("scancel 1");
  EXPECT_THAT(job.wait().err, HasSubstr("It was idle"));
  EXPECT_EQ(Json::parse(output("jobwake nightly --date today --format json"))["totals"]["failed_jobs"], 0);
}

TEST_F(Endings, OfALocalRunThatHasJustBegunIsThatRuns) {
  output("jobwake run -- true");
  Started job(in_context("exec jobwake run -- sleep 100"));
  EXPECT_TRUE(eventually([&] { return diagnosis()["verdict"] == "running"; }, 6s));
}

TEST_F(Endings, OfAProgramThatMayNotBeReadHasANote) {
  ONLY_AS_ROOT();
  output("chmod 711 " + program("split") + "; " + as_user() + "jobwake run -- ./split");
  EXPECT_THAT(notes(), HasSubstr("whose file you may not read"));
}

}  // namespace jobwake::test
