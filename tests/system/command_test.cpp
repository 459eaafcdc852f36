// The arguments of the jobwake command, and its errors.

#include "tests/support/sandbox.hpp"

namespace jobwake::test {

using Command = Sandbox;

TEST_F(Command, FindsAJobByNameOrByPath) {
  output("jobwake run -- true && jobwake run -- sleep 0");
  const Json jobs = Json::parse(output("jobwake list --format json"))["jobs"];
  ASSERT_EQ(jobs.size(), 2);
  EXPECT_EQ(report("last")["job"]["name"], "sleep");
  const std::string id = jobs[1]["id"];
  const std::string directory = jobs[1]["path"];
  for (const std::string& job : {id, id + ".0", directory, directory + "/", directory + "/*.jwk"}) {
    EXPECT_EQ(report(job)["job"]["name"], "true") << job;
  }
  EXPECT_EQ(lines_of(output("jobwake list --limit 1")).size(), 2);
}

TEST_F(Command, TakesTheStoreFromOptionVariableOrSettingsInThatOrder) {
  write_text(work() / "other.toml", "[store]\npath = '" + (work() / "by-config").native() + "'\n");
  output("JOBWAKE_STORE=by-variable jobwake run --store by-option -- true");
  const Outcome outcome = run("JOBWAKE_STORE=by-variable JOBWAKE_CONFIG=other.toml jobwake run -- true");
  output("jobwake --config other.toml run -- true");
  for (const char* name : {"by-option", "by-variable", "by-config"})
    EXPECT_EQ(files_under(work() / name).size(), 1) << name;
  EXPECT_THAT(files_under(store()), IsEmpty());
  EXPECT_EQ(outcome.status, 0);
}

TEST_F(Command, PrintsAReportCommandThatWorksAsPrinted) {
  const std::string last_line = lines_of(run("jobwake run --store \"it's here\" -- true").err).back();
  EXPECT_THAT(output(last_line.substr(last_line.find("jobwake report"))), StartsWith("Job run-"));
}

TEST_F(Command, WritesToAFileOnlyOnSuccess) {
  output("jobwake run -- true && jobwake report last --format json -o out.json");
  EXPECT_EQ(run("jobwake report 99 -o out.json").status, 1);
  EXPECT_EQ(Json::parse(read_text(work() / "out.json"))["schema"], 1);
}

TEST_F(Command, NamesTheCauseOfEachError) {
  output("jobwake run -- true");
  write_text(work() / "bad.toml", "[store]\n\npaht = '/x'\n");
  const std::tuple<const char*, int, const char*> cases[] = {
      {"report 99", 1, "there is no recording of job 99 in "},
      {"report last.3", 1, "has no recording of step 3, only of 0"},
      {"report 12x", 1, "'12x' is neither a job"},
      {"report last --run 2", 1, "has no run 2"},
      {"report last --format xml", 2, "--format"},
      {"report last -o /dev/full", 1, "No space left on device"},
      {"report last -o x.jwk", 1, "a recording's name"},
      {"report", 2, "JOB is required"},
      {"export last --ranks 3-1", 1, "'3-1' is not a number or a range"},
      {"export last --ranks 5", 1, "none of the ranks 5 was recorded"},
      {"list --config bad.toml", 1, "bad.toml:3: unknown key 'paht' in [store]"},
      {"list --config missing.toml", 1, "cannot open missing.toml"},
      {"run --config bad.toml -- true", 125, "bad.toml:3:"},
      {"run --hz 0 -- true", 2, "hz must be a whole number from 1 to 2000"},
      {"run --hertz 5 -- true", 2, "run has no option --hertz"},
      {"run", 2, "run needs a command"},
      {"reprot last", 2, "reprot"},
  };
  for (const auto& [arguments, status, message] : cases) {
    const Outcome outcome = run(std::string("jobwake ") + arguments);
    EXPECT_EQ(outcome.status, status) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message)) << arguments;
  }
}

TEST_F(Command, OpensEveryFormatVersion) {
  const std::string fixture = SOURCE_DIR "/tests/fixtures/format-1";
  const Json all = report(fixture);
  EXPECT_EQ(all["job"]["name"], "heat");
  EXPECT_EQ(all["job"]["state"], "completed");
  EXPECT_EQ(all["coverage"]["ranks_recorded"], 2);
  EXPECT_EQ(all["ranks"][1]["node"], "n2");
  EXPECT_EQ(all["coverage"]["samples"], 333);
  EXPECT_DOUBLE_EQ(entry_of(all["functions"], "react")["total"]["seconds"], 0.999977);
}

using Lookup = Sandbox;

TEST_F(Lookup, OfTheLatestJobOpensFewOthers) {
  output("for job in $(seq 60); do jobwake run -- true; done; jobwake run -- sh -c true");
  // A job's directory changes long after its start.
  output("touch $(ls -dtr ../store/*/2*/run-* | head -n 30)");
  EXPECT_EQ(report()["job"]["name"], "sh");
  const std::string opened =
      output("strace -f -e openat jobwake list -n 1 2>&1 | grep -o '[^/]*jwk' | sort -u");
  EXPECT_THAT(lines_of(opened).size(), testing::AllOf(testing::Gt(0), testing::Lt(20)));
}

}  // namespace jobwake::test
