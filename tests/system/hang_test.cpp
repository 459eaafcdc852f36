// Jobs that stand still, and jobs that only seem to.

#include <csignal>

#include "tests/support/mishap.hpp"

namespace jobwake::test {

using Hang = MishapUnderEachMpi;
WITH_EACH_MPI(Hang);

TEST_P(Hang, OnABlockedRankIsFoundLiveAndAfterSigkill) {
  Started job(in_context(srun() + mishap("stuck")));
  // A diagnosis that came before the step would take its number.
  await_start(job);
  const Diagnosed live = await_hang("1");
  live.expect_culprit(2, "mishaps.c", line("stuck"));
  EXPECT_EQ(live["culprits"][0]["blocked_in"], "read");
  EXPECT_THAT(live["culprits"][0]["blocked_on"].dump(), HasSubstr("pipe:"));
  EXPECT_EQ(live["classes"][0]["rank_list"], "2");
  EXPECT_EQ(live["classes"][1]["rank_list"], "0-1,3");
  EXPECT_GE(live["classes"][1]["min_seconds"], 1);

  std::string collectors;
  for (const pid_t pid : collector_pids()) collectors += " " + std::to_string(pid);
  output("kill -KILL" + collectors + "; scancel 1.0");
  EXPECT_THAT(job.wait().err, HasSubstr("was cancelled while hung"));
  const Diagnosed dead = diagnosis("1");
  EXPECT_EQ(dead["verdict"], "cancelled");
  dead.expect_culprit(2, "mishaps.c", line("stuck"));
  EXPECT_THAT(
      dead.headline(),
      HasSubstr(fmt::format(
          "in MPI_Allreduce (mishaps.c:{}). Rank 2 on n3 never arrived: it was blocked in read(), from stuck",
          line("agree"))));
}

TEST_P(Hang, OfTwoRanksThatBothReceiveNamesThoseTwo) {
  Started job(in_context(srun() + mishap("cycle", 3)));
  const auto expect_queues = [&](const Diagnosed& found) {
    if (mpi() == "mpich") {
      EXPECT_THAT(found["coverage"].dump(),
                  testing::ContainsRegex("no message queues: libmpich[^ ]* names no library"));
      return;
    }
    if (own_open_mpi_lacks_queues()) {
      EXPECT_THAT(found["coverage"].dump(), HasSubstr("no message queues: libmpi.so"));
      return;
    }
    EXPECT_EQ(found["wait_cycles"], Json::parse("[[0, 3]]"));
    EXPECT_THAT(found.headline(), HasSubstr("rank 3 waits to receive from rank 0 (tag 3, MPI_COMM_WORLD)"));
  };
  const Diagnosed live = await_hang("1");
  EXPECT_THAT(live.culprit_ranks(), ElementsAre(0, 3));
  expect_queues(live);
  output("scancel 1");
  job.wait();
  const Diagnosed found = diagnosis("1");
  EXPECT_EQ(found["verdict"], "cancelled");
  expect_queues(found);
  ASSERT_THAT(found.culprit_ranks(), ElementsAre(0, 3));
  for (const Json& culprit : found["culprits"]) EXPECT_EQ(culprit["place"]["line"], line("cycle"));
}

TEST_P(Hang, IsNotAComputeLoopASlowCheckpointOrMuchCommunication) {
  if (mpi() == "mpich") ONLY_IN_FULL_TESTS();
  int id = 0;
  for (const char* mode : {"compute", "checkpoint", "converse", "dawdle"}) {
    SCOPED_TRACE(mode);
    Started job(in_context(srun() + mishap(mode)));
    await_start(job);
    write_settings(fmt::format("[diagnosis]\nhang_seconds = {}", mode == std::string("converse") ? 20 : 8));
    const std::string name = std::to_string(++id);
    // Longer than any hang takes to be suspected.
    const double long_enough = full_tests() ? 10 : 3;
    const Diagnosed live = await_diagnosis(name, [&](const Diagnosed& each) {
      return each["verdict"] != "running" || each["job"]["elapsed_seconds"] > long_enough;
    });
    EXPECT_EQ(live["verdict"], "running") << live.headline();
    output("scancel " + name);
    job.wait();
    const Diagnosed dead = diagnosis(name);
    EXPECT_EQ(dead["verdict"], "cancelled");
    EXPECT_THAT(dead.headline(), Not(HasSubstr("hung")));
    EXPECT_THAT(dead.culprit_ranks(), IsEmpty());
  }
}

using Hanging = Mishap;

TEST_F(Hanging, OnARankThatPollsIsOnlySuspected) {
  int id = 0;
  for (const std::string mode : {"test_loop", "await_file"}) {
    Started job(in_context(srun() + mishap(mode)));
    const std::string name = std::to_string(++id);
    const Diagnosed found = await_diagnosis(
        name, [](const Diagnosed& each) { return each["verdict"] == "hang" && each["hang"]["seconds"] > 4; });
    found.expect_culprit(2, "mishaps.c", line(mode));
    EXPECT_THAT(found.headline(), HasSubstr("is hung (suspected)."));
    output("scancel " + name);
    job.wait();
  }
}

TEST_F(Hanging, OnAStoppedRankBecomesCertainAndIsDrawn) {
  Started job(in_context(srun() + mishap("stop")));
  const Diagnosed found = await_diagnosis("1", [](const Diagnosed& each) {
    return each["verdict"] == "hang" && each["hang"]["suspected"] == false;
  });
  found.expect_culprit(2, "mishaps.c", line("stop"));
  EXPECT_EQ(found["classes"][0]["states"]["stopped"], 1);
  const std::string graph = output("jobwake diagnose 1 --format dot | dot -Tplain");
  EXPECT_THAT(graph, HasSubstr("3 ranks: 0-1,3"));
  EXPECT_THAT(graph, HasSubstr(fmt::format("stop\\nmishaps.c:{}", line("stop"))));
}

TEST_F(Hanging, OnARankThatHasLeft) {
  Started job(in_context(srun() + mishap("early_exit")));
  // Newer releases of Slurm notice, and end the step.
  const Diagnosed found = await_diagnosis(
      "1", [](const Diagnosed& each) { return each["verdict"] == "hang" || each["verdict"] == "failed"; });
  found.expect_culprit(2, "mishaps.c", line("early_exit"));
  EXPECT_THAT(found.headline(), testing::ContainsRegex("it had exited|with code 0 before MPI_Finalize"));
}

TEST_F(Hanging, IsNotTimeHeldOrSuspended) {
  Started job(in_context(srun("--profile-calls=hold=start,hold-ranks=1") + mishap("converse")));
  const Diagnosed held =
      await_diagnosis("1", [](const Diagnosed& each) { return each["job"]["elapsed_seconds"] > 3; });
  EXPECT_EQ(held["verdict"], "running");
  EXPECT_THAT(held.headline(), HasSubstr("Rank 1 on n2 is held"));
  output("jobwake release 1");
  await_start(job);
  output("scontrol suspend 1; sleep 5");
  EXPECT_EQ(diagnosis("1")["verdict"], "running");
  output("scancel 1");
  job.wait();
  EXPECT_THAT(diagnosis("1").headline(), StartsWith("Job 1 was cancelled after"));
}

TEST_F(Hanging, IsSeenLiveByItsOwnerAndRootButNoOneElse) {
  ONLY_AS_ROOT();
  Started job(in_context(as_user() + srun() + mishap("stuck")));
  await_hang("1").expect_culprit(2, "mishaps.c", line("stuck"));
  EXPECT_THAT(output(as_user() + "jobwake diagnose 1"), HasSubstr("Rank 2 on n3 never arrived"));
  const std::string other = output(as_user("daemon") + "jobwake diagnose 1");
  EXPECT_THAT(other, HasSubstr("only the job's owner and root"));
  EXPECT_THAT(other, Not(HasSubstr("mishaps.c")));
}

TEST_F(Hanging, NamesANodeThatDoesNotAnswer) {
  Started job(in_context(srun() + mishap("compute")));
  await_diagnosis(
      "1", [](const Diagnosed& each) { return each.headline().find("in compute") != std::string::npos; });
  const std::string slurmd = "$(cat ../cluster/run/n2.pid)";
  const Outcome outcome =
      run(fmt::format("kill -STOP {0}; jobwake diagnose 1 --format json; kill -CONT {0}", slurmd));
  const Diagnosed found(outcome.out);
  EXPECT_EQ(found["verdict"], "running");
  EXPECT_EQ(found["silent_nodes"], "n2");
  EXPECT_THAT(found.headline(), HasSubstr("n2 did not answer"));
  EXPECT_EQ(found.class_of(2)["place"]["line"], line("compute"));
  EXPECT_EQ(found.class_of(1)["status"], "silent");
}

TEST_F(Hanging, BlamesANodeThatTheOthersWaitForOnlyIfItStaysSilent) {
  Started job(in_context(srun() + mishap("compute")));
  await_diagnosis("1", [](const Diagnosed& each) {
    return each.headline().find("in compute") != std::string::npos && each.class_of(0)["min_seconds"] > 1;
  });
  const std::string stop = "slurmd=$(cat ../cluster/run/n3.pid); kill -STOP $slurmd; ";
  const Diagnosed slow(
      output(stop + "(sleep 7; kill -CONT $slurmd) & jobwake diagnose 1 --format json; wait"));
  EXPECT_EQ(slow["verdict"], "running") << slow.headline();
  EXPECT_TRUE(slow["silent_nodes"].is_null());
  const Diagnosed dead(output(stop + "jobwake diagnose 1 --format json; kill -CONT $slurmd"));
  EXPECT_EQ(dead["verdict"], "node_failure") << dead.headline();
  EXPECT_EQ(dead["silent_nodes"], "n3");
}

}  // namespace jobwake::test
