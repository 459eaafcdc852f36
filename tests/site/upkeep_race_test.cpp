// Packing, the nightly cache and the spool, among kills, other readers, wrong clocks and file servers.

#include "tests/support/pruned_store.hpp"

namespace jobwake::test {

class UpkeepRace : public PrunedStore {
 protected:
  void add_nodes(uint32_t first, uint32_t last) const {
    for (uint32_t node = first; node <= last; ++node) add({.node = node, .nodes = 4});
  }
  std::string job_files() const { return output("ls -A ../store/*/2*/1"); }
};

TEST_F(UpkeepRace, TheNextPruneFinishesWhatAKilledOneBegan) {
  add_nodes(1, 4);
  const std::string killed = mocked("MOCK_AT_SYNC=1 MOCK_COMMAND='kill -9 $PPID'") + "prune";
  ASSERT_EQ(run(killed).status, 137);
  // As it is during the write.
  output("touch ../store/*/2*/1/.packed.jwk.new");
  EXPECT_EQ(prune("--older-than 30d --dry-run")["removed_jobs"].size(), 1);
  EXPECT_EQ(prune("")["packed_files"], 4);
  EXPECT_EQ(job_files(), "packed.jwk\n");
  EXPECT_EQ(report("1")["coverage"]["ranks_recorded"], 4);
}

TEST_F(UpkeepRace, APruneLeavesAJobToAnotherThatIsPackingIt) {
  add_nodes(1, 4);
  output(mocked("MOCK_AT_SYNC=1 MOCK_COMMAND='jobwake prune >second'") + "prune >first");
  EXPECT_THAT(read_text(work() / "second"), HasSubstr("Packed 0 files"));
  EXPECT_THAT(read_text(work() / "first"), HasSubstr("Packed 4 files"));
  EXPECT_EQ(job_files(), "packed.jwk\n");
}

TEST_F(UpkeepRace, AReaderGetsTheWholeJobWheneverItIsPacked) {
  // Two files are in a pack, and two that go before them in the next one are loose.
  add_nodes(3, 4);
  prune("");
  add_nodes(1, 2);
  output("cp -a ../store before");
  for (const std::string command : {"report 1 --format json", "nightly --date 2026-03-10 --format json"}) {
    const std::string expected = output("jobwake " + command);
    int opening = 1;
    for (;; ++opening) {
      output("rm -rf packed ../store/*; cp -a before/* ../store");
      const std::string prefix =
          mocked(fmt::format("MOCK_AT_OPEN={} MOCK_COMMAND='jobwake prune >packed'", opening));
      EXPECT_EQ(output(prefix + command), expected) << command << ", at opening " << opening;
      if (!fs::exists(work() / "packed")) break;
    }
    EXPECT_GT(opening, 7) << "the heads of three files, and four recordings";
  }
}

TEST_F(UpkeepRace, ASlowClockCostsOnlyItsOwnNightlyReport) {
  add({.start_s = days_ago(0) - 2 * hour_s});
  const std::string span = fmt::format("--since @{} --until @{}", days_ago(1), days_ago(0) + 1);
  EXPECT_THAT(output(mocked("MOCK_CLOCK=-172800") + "nightly --format json " + span),
              HasSubstr("in the future"));
  EXPECT_EQ(nightly(span)["totals"]["jobs"], 1);
}

TEST_F(UpkeepRace, RecoverLeavesALiveStepsFileWhateverLocksTheSpoolHas) {
  const OwnedDirectory directory = open_spool(spool());
  Recording live = real_;
  live.step->id = "1";
  live.exits.clear();
  const std::string name = spool_file_name(*live.step);
  Fd lock = directory.replace(name, encode_snapshot(live), OwnedDirectory::Durability::cached);
  for (const std::string locks : {"nfs", "none"}) {
    write_text(directory.path() / spool_file_name(*real_.step), encode_snapshot(real_));
    output(mocked("MOCK_LOCKS=" + locks) + "recover");
    EXPECT_THAT(list_directory(directory.path()), ElementsAre(name)) << locks;
  }
  lock = Fd();
  output(mocked("MOCK_LOCKS=nfs") + "recover");
  EXPECT_THAT(list_directory(directory.path()), IsEmpty());
}

TEST_F(UpkeepRace, RootsNightlyWorksUnderRootSquashAndItsDoctorSaysWhyNot) {
  ONLY_AS_ROOT();
  add({1});
  give_to("daemon", "1");
  output("rm -r ../store/root");
  const Outcome night = run(mocked("MOCK_SQUASH=1") + "nightly --date 2026-03-10 --format json");
  ASSERT_EQ(night.status, 0) << night.err;
  EXPECT_EQ(Json::parse(night.out)["totals"]["jobs"], 1);
  EXPECT_THAT(lines_of(night.err), ElementsAre(HasSubstr("root squash")));
  EXPECT_THAT(run(mocked("MOCK_SQUASH=1") + "doctor --nodes").out, HasSubstr("as an ordinary user"));
  EXPECT_THAT(run("jobwake doctor --nodes").out, Not(HasSubstr("root squash")));
  EXPECT_THAT(list_directory(store()), testing::UnorderedElementsAre("daemon", "root"));
}

}  // namespace jobwake::test
