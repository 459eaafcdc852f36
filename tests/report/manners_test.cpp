// Closed and broken descriptors, stale recordings, and the variables that a job or a command inherits.

#include <fmt/format.h>

#include <csignal>

#include "lib/recording/reader.hpp"
#include "lib/recording/writer.hpp"
#include "tests/support/cluster.hpp"

namespace jobwake::test {

/// Makes descriptor 9 a pipe without a reader.
constexpr const char* with_broken_pipe = "exec 9> >(true); wait $!; ";

using Streams = Sandbox;

TEST_F(Streams, ThatAreBrokenChangeNoStatus) {
  const auto status = [&](const std::string& command) { return run(with_broken_pipe + command).status; };
  EXPECT_EQ(status("jobwake run -- true 2>&9"), 0);
  EXPECT_EQ(status("jobwake run -- sh -c 'exit 3' 2>&9"), 3);
  EXPECT_EQ(status("jobwake run -- ./missing 2>&9"), 127);
  EXPECT_EQ(status("jobwake run -- yes >&9 2>&9"), 128 + SIGPIPE);
  for (const std::string broken : {"2>&9", "2>&-", "2>/dev/full"}) {
    EXPECT_EQ(status("jobwake report 999 " + broken), 1) << broken;
    EXPECT_EQ(status("jobwake report --nonsense " + broken), 2) << broken;
    EXPECT_EQ(status("jobwake list --store . " + broken), 0) << broken;
  }
}

TEST_F(Streams, ThatAreClosedStayClosedAndGetNoFileOfOurs) {
  output("jobwake run -- sh -c 'test ! -e /dev/fd/0 -a ! -e /dev/fd/1 -a ! -e /dev/fd/2' <&- >&- 2>&-");
  EXPECT_EQ(report()["job"]["state"], "completed");
  EXPECT_EQ(run("jobwake report last >&-").status, 1);
  const std::string launchers =
      output("jobwake run -- sh -c 'readlink /proc/$PPID/fd/[012] >seen' <&- >&- 2>&-; cat seen");
  EXPECT_THAT(lines_of(launchers), ElementsAre("/", "/", "/"));
}

class Attaching : public Sandbox {
 protected:
  void SetUp() override {
    ONLY_AS_ROOT();
    write_settings("checkpoint_seconds = 1");
    job_.emplace(in_context("exec " + as_user() + "jobwake run -- sleep 600"));
    ASSERT_TRUE(eventually([&] { return run("jobwake report last").status == 0; }));
  }

  /// A copy of the job's recording, as if the rank's pid had gone to that process.
  std::string recording_with_pid(pid_t pid) const {
    const std::string stored = lines_of(output("find $PWD/../store -name '*.jwk'")).at(0);
    Recording recording = read_recording(open_regular(stored), stored).recording;
    for (Process& process : recording.processes) process.pid = pid;
    write_text(work() / "stale.jwk", encode_snapshot(recording));
    output("chown nobody stale.jwk");
    return "stale.jwk";
  }
  Outcome attach(const std::string& job, const std::string& user = "") const {
    return run(user + "jobwake attach " + job + " -- -batch -ex 'shell echo gdb of $(id -un) $PRIVATE'");
  }

  std::optional<Started> job_;
};

TEST_F(Attaching, AsRootHasOnlyTheOwnersRights) {
  const Outcome gdb = attach("last", "PRIVATE=roots ");
  EXPECT_THAT(gdb.out, HasSubstr("gdb of nobody\n")) << gdb.err;
  EXPECT_THAT(gdb.out, HasSubstr("detached"));
  EXPECT_THAT(attach("last", as_user("daemon", "adm")).err, HasSubstr("only its owner and root"));
}

TEST_F(Attaching, RefusesAPidThatIsNoLongerTheJobs) {
  for (const std::string& user : {std::string(), as_user()}) {
    const Started other("exec " + user + "sleep 600");
    const Outcome gdb = attach(recording_with_pid(other.pid()));
    EXPECT_EQ(gdb.status, 1);
    EXPECT_EQ(gdb.out, "");
    EXPECT_THAT(gdb.err, HasSubstr("no longer a process of job"));
  }
}

TEST_F(Attaching, FindsARankWithoutTheRankLibrary) {
  const Started job(in_context("exec jobwake run --store other --inject off -- sleep 600"));
  ASSERT_TRUE(eventually([&] { return run("jobwake report --store other last").status == 0; }));
  EXPECT_THAT(attach("--store other last").out, HasSubstr("detached"));
}

TEST_F(Attaching, RefusesAJobThatIsGone) {
  const Started other("exec " + as_user() + "sleep 600");
  const std::string stale = recording_with_pid(other.pid());
  ::kill(job_->pid(), SIGTERM);
  job_->wait();
  const Outcome gdb = attach(stale);
  EXPECT_EQ(gdb.status, 1);
  EXPECT_EQ(gdb.out, "");
}

using AttachingThroughSlurm = Cluster;

TEST_F(AttachingThroughSlurm, RootReachesAnotherUsersRankAsThatUser) {
  ONLY_AS_ROOT();
  write_settings("checkpoint_seconds = 1");
  const Started job(in_context(as_user() + "srun --profile-calls=inject=off sleep 600"));
  ASSERT_TRUE(eventually([&] { return run("jobwake report 1").status == 0; }));
  const std::string gdb = output("jobwake attach 1 -- -batch -ex 'shell echo gdb of $(id -un)'");
  EXPECT_THAT(gdb, HasSubstr("gdb of nobody"));
  EXPECT_THAT(gdb, HasSubstr("detached"));
}

class Inheriting : public Cluster {
 protected:
  /// The steps of each recorded job.
  std::map<std::string, size_t> recorded_jobs() const {
    std::map<std::string, size_t> jobs;
    const Json listed = Json::parse(output("jobwake list --format json"));
    for (const Json& job : listed["jobs"]) jobs[job["id"]] += job["steps"].size();
    return jobs;
  }
  void await_empty_queue() const {
    ASSERT_TRUE(eventually([&] { return output("squeue -h").empty(); }));
  }
};

TEST_F(Inheriting, AJobThatAnArrayTaskSubmitsHasItsOwnId) {
  write_text(
      work() / "parent",
      "#!/bin/sh\nsrun --profile-calls --export=NONE /bin/true\n[ $SLURM_ARRAY_TASK_ID = 0 ] || exit 0\n"
      "sbatch --parsable --profile-calls -o child.out --wrap 'srun true; echo $SLURM_ARRAY_TASK_ID' "
      ">child\n");
  output("sbatch --array=0,7 -o /dev/null parent");
  ASSERT_TRUE(eventually([&] { return !read_text(work() / "child").empty(); }));
  await_empty_queue();
  const std::string child = lines_of(read_text(work() / "child")).at(0);
  EXPECT_EQ(recorded_jobs(), (std::map<std::string, size_t>{{"1_0", 1}, {"1_7", 1}, {child, 2}}));
  const std::string said = read_text(work() / "child.out");
  EXPECT_THAT(said, HasSubstr("jobwake report " + child));
  EXPECT_THAT(lines_of(said), Contains("0")) << "the job's own variables stay";
}

TEST_F(Inheriting, AnAllocationIgnoresAnotherJobsVariables) {
  output(
      "SLURM_ARRAY_JOB_ID=70 SLURM_ARRAY_TASK_ID=3 SLURM_JOB_ID_PACK_GROUP_0=80 SLURM_JOB_ID_PACK_GROUP_1=81 "
      "srun --profile-calls true");
  EXPECT_EQ(recorded_jobs(), (std::map<std::string, size_t>{{"1", 1}}));
}

TEST_F(Inheriting, OurSlurmCommandsIgnoreTheUsersDefaults) {
  output("sbatch --profile-calls -o /dev/null --wrap 'touch started; sleep 600'");
  ASSERT_TRUE(eventually([&] { return fs::exists(work() / "started"); }));
  for (const char* variable : {"SRUN_CPUS_PER_TASK=64", "SLURM_CLUSTERS=elsewhere", "SQUEUE_USERS=daemon"}) {
    const auto has_fresh_stacks = [&] {
      const Outcome outcome = run(fmt::format("{} jobwake diagnose 1 --format json", variable));
      if (outcome.status != 0) return false;
      const Diagnosed found(outcome.out);
      return found["profiled"] == true && found["slurm_state"] == "RUNNING" &&
             outcome.out.find("checkpoint") == std::string::npos;
    };
    EXPECT_TRUE(eventually(has_fresh_stacks, 30s)) << variable;
  }
}

using BeforeARecording = Cluster;

TEST_F(BeforeARecording, OnlyAJobWithoutACollectorIsToldToAskForOne) {
  // The job is another user's, so that the collectors of other tests do not count.
  output(as_user("bin") + "sbatch -J 'fit --token=swordfish' -o /dev/null --wrap 'touch plain; sleep 600'");
  output("sbatch --profile-calls -o /dev/null --wrap 'touch profiled; sleep 600'");
  output("sbatch --hold --profile-calls --wrap true");
  ASSERT_TRUE(eventually([&] { return fs::exists(work() / "plain") && fs::exists(work() / "profiled"); }));
  output("scontrol suspend 2; mkdir empty");
  for (const std::string job : {"2", "3"}) {
    const std::string text = output("jobwake diagnose --store empty " + job);
    EXPECT_THAT(text, HasSubstr("no recording yet"));
    EXPECT_THAT(text, Not(HasSubstr("add --profile-calls")));
  }
  const auto says = [&](const char* text) {
    return output("jobwake diagnose --store empty 1").find(text) != std::string::npos;
  };
  EXPECT_TRUE(eventually([&] { return says("add --profile-calls"); }));
  EXPECT_TRUE(says("(fit --token=***)"));
  output("scontrol resume 2");
}

TEST_F(BeforeARecording, AJobWithoutTheRankLibraryIsNotToldSoEither) {
  output("sbatch --profile-calls=inject=off -o /dev/null --wrap 'touch started; sleep 600'; mkdir empty");
  ASSERT_TRUE(eventually([&] { return fs::exists(work() / "started"); }));
  EXPECT_THAT(output("jobwake diagnose --store empty 1"), HasSubstr("no recording yet"));
}

using ClosingLines = Cluster;

TEST_F(ClosingLines, ChangeNoStatusOfSrun) {
  EXPECT_EQ(run(with_broken_pipe + std::string("srun --profile-calls -J TOKEN=swordfish true 2>&9")).status,
            0);
  EXPECT_EQ(only_recording().step->job_name, "TOKEN=***");
  EXPECT_EQ(run("srun --profile-calls sh -c 'exit 3' 2>/dev/full").status, 3);
}

}  // namespace jobwake::test
