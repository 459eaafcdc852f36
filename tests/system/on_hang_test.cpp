// What becomes of a hung job that no one asks about, and of the jobs that only look like one.

#include "tests/support/mishap.hpp"

namespace jobwake::test {

using testing::ContainsRegex;

class OnHangs : public Mishap {
 protected:
  static size_t count_in(const std::string& text, const std::string& part) {
    return std::ranges::count_if(
        lines_of(text), [&](const std::string& line) { return line.find(part) != std::string::npos; });
  }

  /// Its output is N.out.
  std::string submit(const std::string& options, const std::string& script) const {
    return std::string(
        trim(output(fmt::format("sbatch --parsable -o %j.out {} --wrap {}", options, shell_word(script)))));
  }

  std::string output_of(const std::string& job) const { return read_text(work() / (job + ".out")); }
  std::string state_of(const std::string& job) const {
    return std::string(trim(output("squeue -h -t all -o %T -j " + job)));
  }

  void await_output(const std::string& job, const std::string& part) const {
    ASSERT_TRUE(eventually([&] { return output_of(job).find(part) != std::string::npos; }, 120s))
        << output_of(job);
  }

  void await_end(const std::string& job) const {
    ASSERT_TRUE(eventually([&] { return output("squeue -h -j " + job).empty(); }, 120s)) << output_of(job);
  }

  /// Several times as long as a warning and the cancelling after it take.
  static void outlast_the_watch() { shell("sleep 20"); }
};

TEST_F(OnHangs, ADeadlockOnFourNodesIsCancelledWithItsDiagnosis) {
  const std::string job = submit("-N4 --profile-calls=on-hang=cancel", "srun --mpi=pmix " + mishap("cycle"));
  await_end(job);
  const std::string told = output_of(job);
  EXPECT_EQ(state_of(job), "CANCELLED") << told;
  EXPECT_THAT(told, ContainsRegex(fmt::format(
                        "jobwake: Job 1.* is hung.*mishaps.c:{}.*it will be cancelled, as on-hang=cancel asks"
                        ".*cancelled by jobwake",
                        line("cycle"))));
  const Diagnosed found = diagnosis(job);
  EXPECT_THAT(found.headline(), HasSubstr("was cancelled by jobwake, as on-hang=cancel asks, while hung"));
  EXPECT_EQ(found["on_hang"], "cancelled_by_option");
  EXPECT_THAT(found.culprit_ranks(), ElementsAre(2, 3));
}

TEST_F(OnHangs, AJobThatSrunHasMadeIsCancelledToo) {
  const Outcome outcome =
      run("timeout 120 srun --profile-calls=on-hang=cancel " + program("locks") + " opposite");
  EXPECT_THAT(outcome.err, HasSubstr("was cancelled by jobwake"));
}

TEST_F(OnHangs, AJobThatAskedIsWarnedOnceAndGoesOn) {
  Started job(in_context(srun() + mishap("stuck")));
  ASSERT_TRUE(eventually([&] { return job.err().find("Next: ") != std::string::npos; }, 120s)) << job.err();
  EXPECT_THAT(job.err(),
              ContainsRegex(fmt::format("Rank 2 on n3 never arrived.*mishaps.c:{}", line("stuck"))));
  outlast_the_watch();
  EXPECT_EQ(count_in(job.err(), "is hung"), 1) << job.err();
  EXPECT_THAT(job.err(), Not(HasSubstr("will be cancelled")));
  EXPECT_EQ(state_of("1"), "RUNNING");
  output("scancel 1");
  job.wait();
  EXPECT_THAT(diagnosis("1").headline(), Not(HasSubstr("by jobwake")));
}

TEST_F(OnHangs, ASiteTriesItsPolicyAndThenAppliesIt) {
  const std::string deadlock = program("locks") + " opposite";
  const auto set_policy = [&](const std::string& more) {
    write_settings("[diagnosis]\nhang_seconds = 4\n[policy]\npartitions = ['*']\n" + more);
  };
  set_policy("");
  const std::string unwatched = submit("", deadlock);
  await_output(unwatched, "started");

  set_policy("on_hang = 'trial'");
  const std::string tried = submit("", deadlock);
  await_diagnosis(tried, [](const Diagnosed& each) { return each["on_hang"] == "spared_in_trial"; });
  EXPECT_THAT(output_of(tried), testing::AllOf(HasSubstr("is hung"), Not(HasSubstr("will be cancelled"))));

  set_policy("on_hang = 'cancel'");
  const std::string declined = submit("--profile-calls=on-hang=off", deadlock);
  const std::string ended = submit("", deadlock);
  await_end(ended);
  EXPECT_THAT(output_of(ended), HasSubstr("was cancelled by jobwake, under the site's policy,"));
  for (const std::string& job : {unwatched, tried, declined}) EXPECT_EQ(state_of(job), "RUNNING") << job;
  for (const std::string& job : {unwatched, declined}) EXPECT_THAT(output_of(job), Not(HasSubstr("jobwake")));

  output(fmt::format("scancel {} {} {}", unwatched, tried, declined));
  await_end(tried);
  const std::string night =
      output("jobwake nightly --since yesterday --until @$(($(date +%s) + 1)) --format json");
  const Json outcomes = Json::parse(night)["on_hang"];
  EXPECT_THAT(outcomes["spared_in_trial"]["job_ids"], ElementsAre(tried));
  EXPECT_THAT(outcomes["cancelled"]["job_ids"], ElementsAre(ended));
}

TEST_F(OnHangs, OnlyTheHungStepOfAJobThatStillWorksIsCancelled) {
  const std::string job = submit(
      "-n2 --profile-calls=on-hang=cancel",
      fmt::format(
          "srun -n1 --exact sh -c 'until [ -e enough ]; do sleep 0.2; done' & sleep 1; srun -n1 --exact {} "
          "opposite; touch enough; wait; echo went on",
          program("locks")));
  await_end(job);
  EXPECT_THAT(output_of(job), testing::AllOf(HasSubstr("cancelled by jobwake"), HasSubstr("went on")));
  EXPECT_EQ(state_of(job), "COMPLETED");
}

TEST_F(OnHangs, NoneIsCancelledThatIsSuspectedHeldSuspendedOrInteractive) {
  const std::string asks = "--profile-calls=on-hang=cancel";
  const std::string deadlock = program("locks") + " opposite";
  const std::string suspended = submit(asks, "srun " + deadlock);
  await_output(suspended, "started");
  output("scontrol suspend " + suspended);
  const std::string suspected = submit("-N2 " + asks, "srun --mpi=pmix " + mishap("await_file", 1));
  const std::string stopped = submit("-N2 " + asks, "srun --mpi=pmix " + mishap("stop", 1));
  const std::string held = submit(asks + ",hold=abort", "srun " + program("crashes") + " segv");
  Started interactive(in_context(fmt::format("salloc -n1 srun {} {}", asks, deadlock)));
  EXPECT_TRUE(eventually([&] { return interactive.err().find("is hung") != std::string::npos; }, 120s));
  outlast_the_watch();

  EXPECT_THAT(interactive.err(), Not(HasSubstr("cancelled")));
  EXPECT_EQ(state_of(suspended), "SUSPENDED");
  for (const std::string& job : {suspected, stopped, held, std::string("5")}) {
    EXPECT_EQ(state_of(job), "RUNNING") << job;
    EXPECT_THAT(output_of(job), Not(HasSubstr("cancelled")));
  }
  for (const std::string& job : {suspended, held}) EXPECT_THAT(output_of(job), Not(HasSubstr("is hung")));
  output("scontrol resume 1; scancel 1 2 3 4 5");
  interactive.wait();
}

TEST_F(OnHangs, ASoakOfHealthyJobsHasNoWarning) {
  const std::string python = "srun /usr/bin/python3 " + program_source("waits.py").native();
  const std::string mpi = "srun --mpi=pmix ";
  const std::vector<std::pair<std::string, std::string>> kinds{
      {"-N2", mpi + mishap("converse")},  // It is suspended for a while.
      {"-N2", mpi + mishap("compute", 1)},
      {"-N2", mpi + mishap("checkpoint", 1)},
      {"-N2", mpi + mishap("dawdle", 1)},
      {"", python + " slow_worker"},
      {"", python + " web_server"},
      {"", "srun " + program("locks") + " slow_holder"},
      {"", "echo started; sleep 1000"},
      {"", "echo started; while sleep 6; do srun true; done"},
      {"", "echo started; yes | gzip | tee /dev/null | wc -c"}};
  for (int round = 0; round < (full_tests() ? 3 : 1); ++round) {
    std::vector<std::string> jobs;
    jobs.reserve(kinds.size());
    for (const auto& [options, script] : kinds)
      jobs.push_back(submit(options + " --profile-calls=on-hang=cancel", script));
    for (const std::string& job : jobs) await_output(job, "started");
    output(fmt::format("scontrol suspend {0}; sleep 12; scontrol resume {0}", jobs.front()));
    outlast_the_watch();
    for (const std::string& job : jobs) {
      EXPECT_THAT(output_of(job), Not(ContainsRegex("hung|cancelled"))) << job;
      EXPECT_EQ(state_of(job), "RUNNING") << job;
    }
    output("scancel " + join(jobs, " "));
    for (const std::string& job : jobs) await_end(job);
  }
}

TEST_F(OnHangs, AJobThatMakesProgressGetsNoStepOfOurs) {
  const std::string job =
      submit("-N2 --profile-calls=on-hang=cancel",
             fmt::format("timeout 15 srun --mpi=pmix {}; srun -N1 -n1 sh -c 'echo step $SLURM_STEP_ID.'",
                         mishap("dawdle", 1)));
  await_end(job);
  EXPECT_THAT(output_of(job), HasSubstr("step 1."));
}

}  // namespace jobwake::test
