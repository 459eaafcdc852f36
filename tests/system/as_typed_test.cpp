// Jobs, files and filters as people type them.

#include "tests/support/cluster.hpp"

namespace jobwake::test {

using testing::ContainsRegex;

class AsTyped : public Cluster {
 protected:
  std::vector<std::string> listed(const std::string& options) const {
    std::vector<std::string> jobs;
    const Json list = Json::parse(output("jobwake list --format json " + options));
    for (const Json& job : list["jobs"]) jobs.push_back(job["id"]);
    return jobs;
  }
};

TEST_F(AsTyped, AJobIsFoundByAnyNameThatSlurmGivesIt) {
  output("sbatch_and_wait --profile-calls --wrap 'srun true'");
  for (const char* name : {"slurm-1.out", "./slurm-1.out", "'1;cluster'", "1.ba+", "LAST"})
    EXPECT_EQ(report(name)["job"]["id"], "1") << name;
  output("sbatch --array=1-3 --profile-calls --wrap true; while squeue -h | grep -q .; do sleep 0.1; done");
  EXPECT_EQ(report("'2_[1-3]'")["job"], report("2")["job"]);
  EXPECT_EQ(report("slurm-2_3.out")["job"]["id"], "2_3");
  EXPECT_EQ(run("srun --profile-calls=OFF true").err, "");
  EXPECT_EQ(listed("").size(), 4);
}

TEST_F(AsTyped, AFileGivesItsFormat) {
  output(
      "jobwake run -- true; jobwake report last -o job.HTML; jobwake report last -o job.json; jobwake report "
      "last -o job.txt");
  EXPECT_THAT(read_text(work() / "job.HTML"), StartsWith("<!doctype html>"));
  EXPECT_TRUE(Json::accept(read_text(work() / "job.json")));
  EXPECT_THAT(read_text(work() / "job.txt"), StartsWith("Job "));
  output("jobwake report last --format json -o given.html");
  EXPECT_TRUE(Json::accept(read_text(work() / "given.html")));

  const Outcome unknown = run("jobwake diagnose last -o job.html");
  EXPECT_EQ(unknown.status, 2);
  EXPECT_THAT(unknown.err, HasSubstr("html"));
  EXPECT_FALSE(fs::exists(work() / "job.html"));
  const Outcome date = run("jobwake nightly --date 2026123100");
  EXPECT_EQ(date.status, 2);
  EXPECT_THAT(date.err, HasSubstr("2026123100"));
}

TEST_F(AsTyped, TheListHasCausesAndEfficienciesAndFilters) {
  output("srun -J train-a -c2 --profile-calls " + program("split") + " 0.5 0");
  run("srun -J train-b --profile-calls " + program("crashes") + " segv");
  run("srun -J other --profile-calls sh -c 'exit 3'");
  EXPECT_THAT(output("jobwake list"), ContainsRegex("train-b +SIGSEGV in segv.*train-a +[0-9]+%"));
  const Json first = Json::parse(output("jobwake list --format json --name train-a"))["jobs"].at(0);
  EXPECT_EQ(first["efficiency"], report("1")["efficiency"]["total"]);

  EXPECT_THAT(listed("--name 'train*'"), ElementsAre("2", "1"));
  EXPECT_THAT(listed("--state FAILED"), ElementsAre("3", "2"));
  EXPECT_THAT(listed("--state crash,CD"), ElementsAre("2", "1"));
  EXPECT_THAT(listed("--state completed -n 1"), ElementsAre("1"));
  EXPECT_THAT(listed("--user $(id -un) --since 1h"), ElementsAre("3", "2", "1"));
  EXPECT_THAT(listed("--user daemon"), IsEmpty());
  EXPECT_THAT(listed("--since 2999-01-01"), IsEmpty());
  EXPECT_THAT(run("jobwake list --state broken").err, HasSubstr("not 'broken'"));
}

}  // namespace jobwake::test
