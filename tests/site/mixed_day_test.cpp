// A day of three users on a real cluster with accounting, and what an admin then reads.

#include <fmt/format.h>

#include "lib/sys/text.hpp"
#include "tests/support/cluster.hpp"

namespace jobwake::test {

class MixedDay : public Cluster {
 protected:
  void SetUp() override {
    ONLY_AS_ROOT();
    // Other tests share this machine's CPUs.
    write_settings(
        "checkpoint_seconds = 1\n[diagnosis]\nhang_seconds = 20\n[findings]\ncpu_wait_percent = "
        "100\nmin_samples = 20");
    if (const std::string obstacle = start_with_accounting("NODE_WITHOUT_PLUGIN=n5 NODES=5");
        !obstacle.empty())
      GTEST_SKIP() << obstacle;
  }

  void submit(const std::string& user, const std::string& arguments) const {
    run(as_user(user) + "srun -K --profile-calls " + arguments);
  }

  void plant_the_day() const {
    const std::string split = program("split");
    const std::string mpi = " --mpi=pmix " + program("mishaps_openmpi");
    submit("nobody", "-A physics " + split + " 1.1 0");  // 1: healthy
    submit("daemon", "-w n1,n3" + mpi + " none 0");      // 2: healthy
    submit("bin", "-c4 " + split + " 1.1 0");            // 3: three of four cores idle
    submit("nobody", "-w n1,n2" + mpi + " segv 1");      // 4-6: a bug that fails everywhere
    submit("nobody", "-w n1,n4" + mpi + " segv 1");
    submit("daemon", "-w n1,n2" + mpi + " segv 0");
    Started hung(in_context(as_user("daemon") + "srun -w n1,n2 --profile-calls" + mpi + " stuck 1"));  // 7
    ASSERT_TRUE(eventually([&] { return run("jobwake diagnose 7").out.starts_with("Job 7 is hung"); }));
    EXPECT_TRUE(eventually([&] { return nightly("--since yesterday")["coverage"]["running_jobs"] == 1; }));
    output("scancel 7");
    hung.wait();
    // 8-10: n3 fails whatever runs there
    for (const auto& [user, crash] : {std::pair{"nobody", "bus"}, {"daemon", "fpe"}, {"bin", "ill"}}) {
      submit(user, fmt::format("-w n[1-4] sh -c 'test $SLURMD_NODENAME = n3 && exec {} {}; sleep 5'",
                               program("crashes"), crash));
    }
    submit("bin", "-w n1,n5 true");        // 11: n5 records nothing
    output(as_user("bin") + "srun true");  // 12: unprofiled
    ASSERT_TRUE(eventually(
        [&] { return output("squeue -h; sacct -anX -o state | grep -cvE 'RUNNING|PENDING'") == "12\n"; }));
  }

  /// As an unprivileged member of the admins' group. Slurm passes on only a first group that the user
  /// database lacks.
  std::string admins(const std::string& options) const {
    return output("setpriv --reuid=sys --regid=adm --clear-groups jobwake nightly " + options);
  }
  Json nightly(const std::string& options) const { return Json::parse(admins("--format json " + options)); }

  static std::set<std::string> as_set(const Json& list) { return list; }
};

TEST_F(MixedDay, HasEachPlantedFactInItsReportAndNoOther) {
  plant_the_day();
  const std::string span = "--since yesterday --until @" + std::to_string(::time(nullptr) + 1);
  const Json night = nightly(span);
  SCOPED_TRACE(admins(span));
  using Names = std::set<std::string>;
  EXPECT_EQ(night["totals"]["jobs"], 11);
  EXPECT_EQ(night["totals"]["users"], 3);

  std::map<std::string, Names> concerns;
  for (const Json& each : night["concerns"])
    concerns[fmt::format("{} {} {}", each["kind"].get<std::string>(), each["subject"].get<std::string>(),
                         join(each["owners"], ","))] = as_set(each["job_ids"]);
  using testing::Pair;
  EXPECT_THAT(concerns,
              ElementsAre(Pair("failure SIGSEGV in segv < main daemon,nobody", Names{"4", "5", "6"}),
                          Pair("failure hang in stuck < main daemon", Names{"7"}),
                          Pair("suspect_node n3 admins", Names{"8", "9", "10"}),
                          Pair("unused_cpus split bin", Names{"3"})));
  EXPECT_EQ(night["failures"].size(), 5);
  ASSERT_EQ(night["suspect_nodes"].size(), 1);
  EXPECT_EQ(night["suspect_nodes"][0]["users"], 3);
  EXPECT_EQ(night["suspect_nodes"][0]["jobs_on_node"], 4);

  double core_seconds = 0;
  for (int job = 1; job <= 11; ++job)
    core_seconds += report(std::to_string(job))["allocation"]["core_seconds"].get<double>();
  for (const char* by : {"by_user", "by_account", "by_partition", "by_application"}) {
    double hours = 0;
    for (const Json& row : night[by]) hours += row["core_hours"].get<double>();
    EXPECT_NEAR(hours * 3600, core_seconds, 0.01) << by;
  }
  EXPECT_GE(night["totals"]["hung_core_hours"].get<double>() * 3600, 2);
  EXPECT_GT(night["totals"]["mpi_core_hours"], 0);
  EXPECT_THAT(night["by_account"].dump(), HasSubstr("physics"));
  EXPECT_THAT(night["by_function"].dump(), testing::AllOf(HasSubstr("MPI_Allreduce"), HasSubstr("burn")));
  EXPECT_THAT(night["by_library"].dump(), HasSubstr("libmpi.so"));
  ASSERT_EQ(night["census"].size(), 1);
  EXPECT_EQ(night["census"][0]["jobs"], 5);

  const Json& coverage = night["coverage"];
  EXPECT_EQ(coverage["cluster_jobs"], 12);
  EXPECT_EQ(coverage["profiled_jobs"], 11);
  ASSERT_EQ(coverage["lost"].size(), 1);
  EXPECT_EQ(coverage["lost"][0]["nodes"], "n5");
  EXPECT_THAT(coverage["skipped"], IsEmpty());

  for (const std::string& line : lines_of(admins(span))) EXPECT_LE(line.size(), 78) << line;
  const Json own = Json::parse(output(as_user("bin") + "jobwake nightly --format json " + span));
  EXPECT_EQ(own["totals"]["jobs"], 3);
  EXPECT_EQ(own["coverage"]["cluster_jobs"], 4);

  output("rm -r ../store/sys");
  EXPECT_EQ(nightly(span + " --submit 3 -- --partition=all"), night);
  EXPECT_TRUE(eventually(
      [&] { return run("sacct -anX --name=jobwake-nightly -o state | grep -c COMPLETED").out == "4\n"; }));

  EXPECT_THAT(run(as_user("sys", "adm") + "jobwake nightly --submit 1").err,
              HasSubstr("is not in the store's group"));

  admins(span + " --format prometheus -o night.prom");
  EXPECT_THAT(read_text(work() / "night.prom"), HasSubstr("\njobwake_failed_jobs{verdict=\"hang\"} 1\n"));
  const Outcome checked = run("PATH=$PATH:" BUILD_DIR "/promtool promtool check metrics <night.prom");
  EXPECT_EQ(checked.status, 0) << checked.err;
  admins(span + " --format html -o page.html");
  const Outcome browsed =
      run(fmt::format("node {} night page.html", shell_word(SOURCE_DIR "/tests/report/browse.js")));
  EXPECT_EQ(browsed.status, 0) << browsed.out << browsed.err;

  admins(span + " --pages site --digests digests");
  const Outcome followed =
      run(fmt::format("node {} site site/index.html", shell_word(SOURCE_DIR "/tests/report/browse.js")));
  EXPECT_EQ(followed.status, 0) << followed.out << followed.err;
  // Each hears of their own jobs alone, and no one of those that the node has failed.
  EXPECT_EQ(output("ls digests"), "bin.txt\ndaemon.txt\nnobody.txt\n");
  EXPECT_THAT(
      read_text(work() / "digests/nobody.txt"),
      testing::ContainsRegex(
          "^Subject: jobwake: 1 thing to mend.*2 jobs failed: SIGSEGV in segv.* in jobs [45], [45]\\."));
  EXPECT_THAT(read_text(work() / "digests/bin.txt"),
              testing::ContainsRegex("in job 3\\..*Next: .*jobwake report 3"));
  admins("--date 2020-01-01 --digests digests");
  EXPECT_EQ(output("ls digests"), "");

  // One user passes a copy of a job off as their own.
  output("cd ../store; cp -r daemon/2*/2 $(ls -d bin/2* | tail -1); chown -R bin bin");
  EXPECT_THAT(nightly(span)["coverage"]["skipped"].dump(), HasSubstr("Slurm has job 2 as daemon's"));
}

}  // namespace jobwake::test
