// One rank of an MPI job fails, and the others are torn down or left waiting.

#include <csignal>

#include "lib/recording/reader.hpp"
#include "lib/recording/writer.hpp"
#include "lib/sys/text.hpp"
#include "tests/support/mishap.hpp"

namespace jobwake::test {

using FirstFailure = MishapUnderEachMpi;
WITH_EACH_MPI(FirstFailure);

TEST_P(FirstFailure, IsNamedWithItsNodeAndLine) {
  const std::pair<const char*, const char*> modes[] = {
      {"segv", "crash"}, {"mpi_abort", "abort"}, {"error_exit", "failed"}, {"bad_call", "abort"}};
  int rank = 0;
  for (const auto& [mode, verdict] : modes) {
    SCOPED_TRACE(mode);
    const Outcome outcome = run(srun("--kill-on-bad-exit") + mishap(mode, rank));
    const Diagnosed found = diagnosis();
    EXPECT_EQ(found["verdict"], verdict);
    found.expect_culprit(rank, "mishaps.c", line(mode));
    const Json& others = found.class_of((rank + 1) % 4);
    EXPECT_EQ(others["ranks"].size(), 3);
    EXPECT_EQ(others["frames"][0]["function"], "MPI_Allreduce");
    EXPECT_EQ(others["place"]["line"], line("agree"));
    EXPECT_THAT(our_lines(outcome.err),
                ElementsAre(HasSubstr(fmt::format("(mishaps.c:{})", line(mode))),
                            HasSubstr("3 other ranks were in MPI_Allreduce"), HasSubstr("jobwake diagnose")));
    ++rank;
  }
  EXPECT_EQ(diagnosis("2")["failure"]["code"], 17);
  EXPECT_EQ(diagnosis("3")["failure"]["code"], 9);
  output(srun() + mishap("none"));
  EXPECT_EQ(diagnosis()["verdict"], "completed");
}

TEST_P(FirstFailure, InFortran) {
  if (mpi() == "mpich") ONLY_IN_FULL_TESTS();
  output(fmt::format("mpif90.{} -O2 -g -o ocean {}", mpi(),
                     shell_word(SOURCE_DIR "/tests/programs/mishaps.f90")));
  for (const auto& [mode, said] : {std::pair{"error_stop", "exited with code 6"},
                                   {"mpi_abort", "called MPI_Abort with code 8"},
                                   {"segv", "SIGSEGV"}}) {
    const Outcome outcome = run(srun("-N2 -w n[1-2] --kill-on-bad-exit") + "./ocean " + mode);
    const Diagnosed found = diagnosis();
    found.expect_culprit(1, "mishaps.f90", line_of("mishaps.f90", std::string("! ") + mode));
    EXPECT_THAT(found.headline(), HasSubstr(said));
    EXPECT_EQ(found.class_of(0)["place"]["line"], line_of("mishaps.f90", "! wait"));
  }
  const Json all = report();
  const auto is_the_wait = [&](const Json& call) {
    return call["activity"] == "mpi" && !call["call_site"].is_null() &&
           call["call_site"]["line"] == line_of("mishaps.f90", "! wait");
  };
  EXPECT_THAT(all["call_tree"].get<std::vector<Json>>(), Contains(testing::Truly(is_the_wait)))
      << "a binding of mpi_f08 counts as MPI";
  run(srun("-N2 -w n[1-2] --kill-on-bad-exit") + "./ocean overflow");
  EXPECT_THAT(diagnosis().headline(), testing::ContainsRegex("stack overflow .* in ocean::descend"));
}

TEST_P(FirstFailure, UnderMpirunInABatchJob) {
  if (mpi() == "openmpi" && !mpirun_copes_with_pseudo_nodes())
    GTEST_SKIP() << "this mpirun fails on nodes that share a host, also unprofiled";
  // That of MPICH 4.2 now and then leaves the other node's ranks running.
  const std::string mpirun =
      mpi() == "mpich" ? "timeout 30 mpirun.mpich" : "mpirun.openmpi --allow-run-as-root --bind-to none";
  run(fmt::format("sbatch_and_wait -N2 -n4 --ntasks-per-node=2 --profile-calls -o out --wrap '{} -n 4 {}'",
                  mpirun, mishap("segv", 3)));
  const Diagnosed found = diagnosis("1");
  EXPECT_EQ(found["verdict"], "crash");
  found.expect_culprit(3, "mishaps.c", line("segv"), "n2");
  EXPECT_EQ(found.class_of(0)["rank_list"], "0-2");
}

using Failing = Mishap;

TEST_F(Failing, TheFirstIsFoundThoughLaterOnesAreWorseAndClocksAreWrong) {
  run(srun() + mishap("domino"));
  diagnosis().expect_culprit(2, "mishaps.c", line("error_exit"));
  EXPECT_THAT(diagnosis().class_of(0)["frames"].dump(), Not(HasSubstr("segv")));

  // The pseudo-nodes share a clock, so it is set wrong in their recordings.
  for (const fs::path& path : files_under(store())) {
    Recording recording = read_recording(open_regular(path), path).recording;
    const int64_t error_s[] = {-200, 0, 250, -3};
    recording.step->started_unix_us += error_s[recording.step->node_index] * 1'000'000;
    write_text(path, encode_snapshot(std::move(recording)));
  }
  diagnosis().expect_culprit(2, "mishaps.c", line("error_exit"));
}

TEST_F(Failing, ACrashSurvivesTheDeathOfItsCollector) {
  Started job(in_context("srun --profile-calls sh -c '" + program("crashes") +
                         " segv; s=$?; pkill -KILL -f ^" + collector().native() + "; exit $s'"));
  EXPECT_EQ(job.wait().status, 139);
  diagnosis().expect_culprit(0, "crashes.cpp", line_of("crashes.cpp", "// segv"));
}

TEST_F(Failing, RanksThatFailAlikeAreAllNamed) {
  run("srun -N3 --profile-calls " + program("crashes") + " throws");
  const Diagnosed found = diagnosis();
  EXPECT_THAT(found.headline(), HasSubstr("an uncaught C++ exception in throws"));
  EXPECT_EQ(found["classes"].size(), 1);
  EXPECT_EQ(found["classes"][0]["rank_list"], "0-2");
}

TEST_F(Failing, ABatchJobIsJudgedByItsFailedStepAndHasTheVerdictInItsOutput) {
  run("sbatch_and_wait -o out --profile-calls --wrap 'srun true; srun " + program("crashes") +
      " fpe; srun false; true'");
  EXPECT_THAT(read_text(work() / "out"), HasSubstr("jobwake: Job 1.1 crashed"));
  const Diagnosed found = diagnosis("1");
  found.expect_culprit(0, "crashes.cpp", line_of("crashes.cpp", "// fpe"));
  EXPECT_THAT(found["coverage"]["notes"].dump(), HasSubstr("jobwake diagnose 1.2"));
  EXPECT_EQ(diagnosis("1.0")["verdict"], "completed");
  EXPECT_EQ(diagnosis("1.2")["verdict"], "failed");
}

TEST_F(Failing, ARankThatSomeoneKills) {
  Started job(in_context(srun("--mpi=pmi2") + "sh -c 'echo $$ >pid.$SLURM_PROCID; exec " +
                         program("mishaps_mpich") + " compute 2'"));
  await_start(job);
  output("kill -KILL $(cat pid.1)");
  const Diagnosed found =
      await_diagnosis("1", [](const Diagnosed& each) { return each["verdict"] == "failed"; });
  EXPECT_THAT(found.headline(), HasSubstr("Rank 1 on n2 was killed by SIGKILL"));
}

TEST_F(Failing, ARankIsHeldAtItsAbortForADebugger) {
  for (const std::string mode : {"segv", "mpi_abort"}) {
    Started job(in_context(srun("--kill-on-bad-exit --profile-calls=hold=abort") + mishap(mode)));
    ASSERT_TRUE(eventually([&] { return job.err().find("rank 2 is held on n3") != std::string::npos; }))
        << job.err();
    const std::string id = mode == "segv" ? "1" : "2";
    const Diagnosed found = diagnosis(id);
    EXPECT_EQ(found["running"], true);
    found.expect_culprit(2, "mishaps.c", line(mode));

    const std::string gdb =
        output("jobwake attach " + id +
               " --rank 2 -- -batch -ex bt -ex 'break MPIR_Breakpoint' -ex 'set var MPIR_being_debugged = 1' "
               "-ex continue -ex 'print MPIR_debug_state' -ex 'print MPIR_debug_abort_string'");
    EXPECT_THAT(gdb, HasSubstr(fmt::format("mishaps.c:{}", line(mode))));
    EXPECT_THAT(gdb, testing::ContainsRegex("hit Breakpoint [^\n]*MPIR_Breakpoint"));
    EXPECT_THAT(gdb, HasSubstr("$1 = 2"));
    EXPECT_THAT(gdb, HasSubstr(mode == "segv" ? "\"got signal 11\"" : "\"aborts MPI with code 17\""));
    run("jobwake release " + id);
    EXPECT_NE(job.wait().status, 0);
  }
}

TEST_F(Failing, AHoldAtAbortIsBounded) {
  const Outcome outcome =
      run("srun --profile-calls=hold=abort,hold-timeout=1 " + program("crashes") + " segv");
  EXPECT_EQ(outcome.status, 128 + SIGSEGV);
  EXPECT_THAT(outcome.err, HasSubstr("since its hold-timeout has passed"));
  EXPECT_THAT(run("srun --profile-calls=hold=abort true").err, Not(HasSubstr("held")));
}

}  // namespace jobwake::test
