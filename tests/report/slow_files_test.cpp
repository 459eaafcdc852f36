// Why I/O was slow, and on which files: from real programs, their near twins, and the same after the advice.

#include "tests/support/advised.hpp"

namespace jobwake::test {

class SlowFiles : public Advised {
 protected:
  /// On a busy machine, a part of the time goes to waiting for a CPU.
  SlowFiles() { write_settings("[findings]\nio_percent = 15"); }
};

TEST_F(SlowFiles, BySmallWritesHaveTheFileAndTheSizeUntilTheyAreGathered) {
  for (const char* source : {"perf", "signal"}) {
    output(fmt::format("jobwake run --source {} -- {}", source, habit("log 12")));
    const Json found = finding("io_bound");
    EXPECT_EQ(found["cause"], "small_requests");
    EXPECT_THAT(found["summary"], HasSubstr("writes of 12 B to " + (work() / "records-0.dat").native()));
    EXPECT_EQ(found["place"]["line"], line("logs"));
  }
  output("jobwake run -- " + habit("log 1000000"));
  EXPECT_NO_FINDING("io_bound");
}

TEST_F(SlowFiles, ByLargeWritesHaveNoOtherCauseAndAreListedAsTheProgramCountsThem) {
  const double truth = std::stod(output("jobwake run -- " + habit("write 1000000")));
  const Json found = finding("io_bound");
  EXPECT_EQ(found["cause"], nullptr);
  EXPECT_THAT(found["next_step"], HasSubstr("write less"));
  const Json all = report();
  const Json file = all["files"][0];
  EXPECT_EQ(file["path"], (work() / "out-0.dat").native());
  EXPECT_EQ(file["file_system"], lines_of(output("findmnt -no FSTYPE -T .")).back());
  EXPECT_EQ(file["request_bytes"], 1'000'000);
  EXPECT_NEAR(file["written_bytes"], truth, 0.25 * truth);
  EXPECT_NEAR(file["seconds"], all["time"]["io"]["seconds"], 0.3);
  EXPECT_EQ(file["place"]["line"], line("writes"));
  EXPECT_THAT(output("jobwake report last"), HasSubstr("Files, estimated from samples"));
}

TEST_F(SlowFiles, BySyncsNameThose) {
  if (output("findmnt -no FSTYPE -T .").starts_with("tmpfs"))
    GTEST_SKIP() << "the temporary directory is on no disk";
  output("jobwake run -- " + habit("sync 100"));
  const Json found = finding("io_bound");
  EXPECT_EQ(found["cause"], "sync");
  EXPECT_THAT(found["summary"], HasSubstr("out-0.dat"));
  EXPECT_EQ(found["place"]["line"], line("syncs"));
  output("jobwake run -- " + habit("write 100"));
  EXPECT_NE(finding("io_bound")["cause"], "sync");
}

TEST_F(SlowFiles, ByLookupsHaveTheDirectoryAndWhetherTheFilesAreMissing) {
  output("mkdir inputs; touch inputs/present_{0..1999}.txt; jobwake run -- " + habit("look_for_missing 1"));
  const Json missing = finding("io_bound");
  EXPECT_EQ(missing["cause"], "metadata");
  EXPECT_THAT(missing["summary"], HasSubstr("for missing files in " + (work() / "inputs").native()));
  EXPECT_THAT(missing["next_step"], HasSubstr("list the directory once"));
  EXPECT_EQ(missing["place"]["line"], line("looks"));
  EXPECT_EQ(report()["files"][0]["path"], (work() / "inputs/missing_*.txt").native());

  output("jobwake run -- " + habit("look_for_present 1"));
  EXPECT_EQ(finding("io_bound")["cause"], "metadata");
  EXPECT_THAT(finding("io_bound")["summary"], Not(HasSubstr("missing files")));

  output("jobwake run -- " + habit("look_for_missing 1000000"));
  EXPECT_NO_FINDING("io_bound");
}

TEST_F(SlowFiles, ThatAreMadeAndRemovedAreFewRowsAndNotMissing) {
  output("mkdir inputs; jobwake run -- " + habit("many_files"));
  EXPECT_EQ(finding("io_bound")["cause"], "metadata");
  EXPECT_THAT(finding("io_bound")["summary"], Not(HasSubstr("missing files")));
  EXPECT_LT(only_recording().file_uses.size(), 8);
}

TEST_F(SlowFiles, ByPythonsImportsAreToldAsThose) {
  write_settings("[findings]\nio_percent = 5");
  output("mkdir -p packages/$(printf 'deep/%.0s' {1..100}); jobwake run --hz 500 -- " +
         python_habit("imports"));
  const Json found = finding("io_bound");
  EXPECT_EQ(found["cause"], "metadata");
  EXPECT_THAT(found["summary"],
              testing::ContainsRegex("for missing files.* in " + (work() / "packages").native()));
  EXPECT_THAT(found["next_step"], HasSubstr("Python's imports"));
}

TEST_F(SlowFiles, ThatAllRanksWriteAreNamedAsOne) {
  start_cluster();
  output("srun -N2 --profile-calls " + habit("write_shared 100000"));
  EXPECT_THAT(finding("io_bound")["summary"], HasSubstr(" 2 ranks write that one file."));
  output("srun -N2 --profile-calls " + habit("write 100000"));
  EXPECT_THAT(finding("io_bound")["summary"], Not(HasSubstr("one file")));
  EXPECT_EQ(report()["files"][0]["path"], (work() / "out-*.dat").native());
  EXPECT_EQ(report()["files"][0]["ranks"], "0-1");
}

TEST_F(SlowFiles, ByALockAreNoIoAndHaveItsHolder) {
  start_cluster();
  output("srun -N1 -n2 --profile-calls " + habit("file_lock 1"));
  EXPECT_NO_FINDING("io_bound");
  const Json found = finding("lock_wait");
  EXPECT_THAT(found["summary"], HasSubstr("the lock on " + (work() / "shared.lock").native()));
  EXPECT_EQ(found["place"]["line"], line("locks the file"));
  EXPECT_THAT(found["evidence"], HasSubstr(fmt::format("slow_habits.c:{}", line("holds the file"))));
  output("srun -N1 -n2 --profile-calls " + habit("file_lock 0"));
  EXPECT_NO_FINDING("lock_wait");
}

}  // namespace jobwake::test
