// Job names, and the grouping of files into runs.

#include "analyzer/account/build_profile.hpp"
#include "analyzer/jobs/job_name.hpp"
#include "lib/recording/store.hpp"
#include "lib/recording/writer.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

TEST(JobNames, HaveTheFormsThatSqueuePrints) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"123", "123", ""},        {" 0123.00\n", "123", "0"}, {"123.batch", "123", "batch"},
      {"123_4.1", "123_4", "1"}, {"123+1", "123+1", ""},     {"last", "last", ""},
      {"run-77", "run-77", ""}};
  for (const auto& [text, job, step] : cases) {
    EXPECT_EQ(parse_job_name(text).value().job, job);
    EXPECT_EQ(parse_job_name(text).value().step, step);
  }
  for (const char* path : {"", "123.", "123.jwk", "./123", "123/", "1-2", "123_", "99999999999"}) {
    EXPECT_FALSE(parse_job_name(path)) << path;
  }
}

class Runs : public testing::Test {
 protected:
  void add(Step step, uint64_t second) {
    step.job = "5";
    step.job_id = 5;
    step.node_list = "n[1-2]";
    step.task_count = step.node_count = step.node_count == 0 ? 2 : step.node_count;
    step.started_unix_us = second * 1'000'000;
    Recording recording;
    recording.step = step;
    recording.processes = {{.id = 1}};
    recording.threads = {{.id = 1, .process = 1}};
    put_in_store(store_.path(), step, encode_snapshot(recording));
  }
  FoundJob find(const JobQuery& query) const {
    return find_job(query, [&] { return store_.path(); });
  }

  Scratch store_;
};

TEST_F(Runs, AJobAcrossMidnightIsOneRun) {
  add({.id = "0", .launch = "a", .node = "n1"}, 86399);
  add({.id = "0", .launch = "a", .node = "n2"}, 86401);
  add({.id = "1", .launch = "b", .node = "n1"}, 90000);
  for (const char* name : {"5", "last"}) {
    EXPECT_EQ(find({name}).run_count, 1);
    EXPECT_EQ(find({name}).run.files.size(), 3);
  }
}

TEST_F(Runs, ARepeatedStepStartsAnotherRun) {
  add({.id = "0", .launch = "a", .node = "n1"}, 10);
  add({.id = "0", .launch = "b", .node = "n2"}, 20);
  add({.id = "0", .launch = "b", .node = "n2"}, 30);
  add({.id = "1", .launch = "c", .restart_count = 1, .node = "n1"}, 40);
  add({.cluster = "other", .id = "2", .node = "n1"}, 50);
  EXPECT_EQ(find({"5"}).run_count, 5);
  EXPECT_EQ(find({"5"}).run.started_unix_us(), 50'000'000);
  EXPECT_EQ(find({"5", 2}).run.started_unix_us(), 20'000'000);
}

TEST_F(Runs, ANodeWithoutAFileIsNamed) {
  add({.id = "0", .node = "n1"}, 10);
  const Coverage coverage = build_profile(find({"5"}), {}).coverage;
  EXPECT_EQ(coverage.ranks_expected, 2);
  EXPECT_EQ(coverage.ranks_recorded, 1);
  EXPECT_EQ(coverage.missing_nodes, "n2");
}

TEST_F(Runs, TheNodesOfAnotherComponentAreNotMissing) {
  add({.id = "0", .node = "n1", .node_count = 1}, 10);
  EXPECT_EQ(build_profile(find({"5"}), {}).coverage.missing_nodes, "");
}

}  // namespace jobwake::test
