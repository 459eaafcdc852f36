// The cluster must not notice: whatever of ours fails, the job ends as it would have, no node drains, and
// the user gets one line with the cause.

#include <fmt/format.h>

#include <csignal>

#include "tests/support/cluster.hpp"
#include "tests/support/unstarted.hpp"

namespace jobwake::test {

class Faults : public Cluster {
 protected:
  Faults() { write_settings("[collector]\nstart_timeout_seconds = 2\nfinish_timeout_seconds = 2"); }

  void TearDown() override {
    unmount();
    Cluster::TearDown();
  }

  /// Runs the script as a step on two nodes and as a batch job. Each must end with its own status, and say
  /// `cause` once.
  void expect_one_line(const std::string& cause, const std::string& script = "true") {
    write_text(work() / "job", "#!/bin/bash\n" + script + "\necho ran\nexit 3\n");
    output("chmod 755 job");
    const Outcome step = run("srun -N2 --profile-calls ./job");
    EXPECT_EQ(step.status, 3) << step.err;
    EXPECT_EQ(step.out, "ran\nran\n");
    EXPECT_THAT(our_lines(step.err), Contains(HasSubstr(cause)).Times(1));
    EXPECT_LE(our_lines(step.err).size(), 4) << step.err;

    EXPECT_EQ(run("sbatch_and_wait --profile-calls -o out job").status, 3);
    const std::string out = read_text(work() / "out");
    EXPECT_THAT(other_lines(out), ElementsAre("ran"));
    EXPECT_THAT(our_lines(out), Contains(HasSubstr(cause)).Times(1));
  }

  bool mount(const std::string& command, const fs::path& place) {
    mounted_ = place;
    return shell(command + " " + place.native()).status == 0;
  }
  void unmount() {
    holder_.reset();
    if (!mounted_.empty()) shell("umount -l " + std::exchange(mounted_, {}).native());
  }

  /// A FUSE file system whose server never answers.
  bool hang(const fs::path& place) {
    mounted_ = place;
    holder_.emplace(
        "exec 9<>/dev/fuse && mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0,allow_other "
        "hanging " +
        place.native() + " && echo up && exec sleep 600; echo failed");
    return eventually([&] { return !holder_->out().empty(); }) && holder_->out() == "up\n";
  }

 private:
  fs::path mounted_;
  std::optional<Started> holder_;
};

class PlaceFaults : public Faults, public testing::WithParamInterface<const char*> {
 protected:
  fs::path place() const { return root_ / GetParam(); }

  /// Once the fault is mended, later steps empty the spool, each for half a second, and nothing is lost.
  void expect_recovery() {
    unmount();
    EXPECT_TRUE(eventually([&] {
      output("srun -N2 --profile-calls true");
      return files_under(spool()).empty();
    }));
    if (place() != store()) return;
    EXPECT_EQ(report("1")["coverage"]["ranks_recorded"], 2);
    EXPECT_EQ(report("2.batch")["job"]["exit_code"], 3);
  }
};
INSTANTIATE_TEST_SUITE_P(In, PlaceFaults, testing::Values("spool", "store"), parameter_name);

TEST_P(PlaceFaults, Full) {
  ONLY_AS_ROOT();
  ASSERT_TRUE(mount("mount -t tmpfs -o size=4k,mode=1777 full", place()));
  shell("head -c 4096 /dev/zero >" + (place() / "ballast").native());
  expect_one_line("No space left on device");
  expect_recovery();
}

TEST_P(PlaceFaults, ReadOnly) {
  ONLY_AS_ROOT();
  ASSERT_TRUE(mount("mount -t tmpfs -o ro unwritable", place()));
  expect_one_line("Read-only file system");
  expect_recovery();
}

TEST_P(PlaceFaults, Missing) {
  fs::remove(place());
  fs::create_directory_symlink("unmounted/jobwake", place());
  expect_one_line("is missing and cannot be created");
  fs::remove(place());
  expect_recovery();
}

TEST_P(PlaceFaults, Hanging) {
  ONLY_AS_ROOT();
  if (!hang(place())) GTEST_SKIP() << "cannot mount a FUSE file system";
  expect_one_line("did not answer in time");
  EXPECT_TRUE(eventually([&] { return shell("pgrep -f ^" + prefix().native()).out.empty(); }));
  expect_recovery();
}

TEST_F(Faults, MalformedSettings) {
  write_text(settings_file(), "[store\n");
  expect_one_line("jobwake.toml:1: ");
}

TEST_F(Faults, AnOptionThatPassesSrunsCheck) {
  const Outcome outcome =
      run("_SLURM_SPANK_OPTION_jobwake_profile_calls=hz=0 sbatch_and_wait -o out --wrap 'echo ran'");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(lines_of(read_text(work() / "out")),
              ElementsAre(HasSubstr("not profiled: bad option 'hz=0'"), "ran"));
}

TEST_F(Faults, TheCollectorIsMissing) {
  fs::remove(collector());
  expect_one_line("jobwake-collector: No such file or directory");
}

TEST_F(Faults, TheCollectorCrashesAtItsStart) {
  write_text(collector(), "#!/bin/sh\nkill -SEGV $$\n");
  expect_one_line("the collector crashed or was killed");
}

TEST_F(Faults, TheCollectorCrashesOrIsStoppedInMidRun) {
  const std::pair<const char*, const char*> cases[] = {{"SEGV", "the collector crashed or was killed"},
                                                       {"STOP", "the collector did not answer in time"}};
  for (const auto& [signal, cause] : cases) {
    // Only the first task acts, and the others wait for it, so that no publisher is hit.
    expect_one_line(cause, fmt::format("{} 0.8 0\nif [ $SLURM_PROCID = 0 ]; then pkill -{} -f '^{} collect'; "
                                       "touch hit.$SLURM_JOB_ID; fi\n"
                                       "until [ -e hit.$SLURM_JOB_ID ]; do sleep 0.05; done",
                                       program("split"), signal, collector().native()));
    EXPECT_GT(folded().seconds("burn"), 0.2);
    EXPECT_EQ(report()["job"]["exit_code"], 3);
    EXPECT_THAT(files_under(spool()), IsEmpty());
  }
}

TEST_F(Faults, LinksFifosAndTakenNamesAreSteppedAround) {
  ONLY_AS_ROOT();
  output(as_user("daemon") +
         "sh -c 'mkdir -m 777 victim ../store/nobody ../spool/jobwake-65534; ln -s $PWD/victim "
         "../store/nobody~1; "
         "ln -s $PWD/victim ../spool/jobwake-65534~1; mkfifo ../store/nobody~2 ../spool/jobwake-65534~2'");
  output(as_user() + "srun --profile-calls true");
  output(as_user() +
         "sh -c 'echo secret >secret; for d in ../spool/jobwake-65534~3 ../store/nobody~3/*/1; do mkfifo "
         "$d/a.jwk; ln -s $PWD/secret $d/b.jwk; done'");
  output(as_user() + "sbatch_and_wait --profile-calls -o out --wrap true");
  EXPECT_EQ(output("find victim ../store/nobody ../spool/jobwake-65534 -mindepth 1; cat secret"), "secret\n");
  EXPECT_THAT(read_text(work() / "out"), StartsWith("jobwake: Job 2.batch (wrap) completed"));
  EXPECT_THAT(output(as_user() + "jobwake report 1"), HasSubstr("1 of 1 rank recorded"));
  EXPECT_THAT(output(as_user() + "jobwake report 2"), HasSubstr("1 of 1 rank recorded"));
}

TEST_F(Faults, ACrowdOfThreadsAndProcessesStillGivesOneFileANode) {
  for (const char* source : {"perf", "signal"}) {
    output(fmt::format("srun -N2 --profile-calls=source={} {} crowd", source, program("behaviours")));
    EXPECT_EQ(files_under(report()["job"]["path"].get<std::string>()).size(), 2);
    EXPECT_EQ(report()["ranks"][1]["processes"], 1001);
  }
}

TEST_F(Faults, AnOldLibstdcxxFirstInTheSearchPath) {
  // An empty library lacks every symbol version, so it stands for any that is too old.
  output("gcc -shared -x c /dev/null -Wl,-soname,libstdc++.so.6 -o libstdc++.so.6");
  program("liba.so");
  ASSERT_NE(run("LD_LIBRARY_PATH=$PWD " + program("loader_loops") + " 0").status, 0);
  EXPECT_THAT(run("LD_LIBRARY_PATH=$PWD srun --profile-calls true").err,
              HasSubstr("Job 1.0 (true) completed"));
  EXPECT_THAT(output("LD_LIBRARY_PATH=$PWD jobwake run -- jobwake report 1"),
              HasSubstr("1 of 1 rank recorded"));
}

TEST_F(Faults, RecoverPublishesWhatWasLeftButNotARunningStep) {
  // Before any step runs, since a step creates a store that is missing.
  output("rmdir ../store && touch ../store");
  Started running(in_context("srun -w n2 --profile-calls " + program("behaviours") + " forever"));
  ASSERT_TRUE(eventually([&] { return fs::exists(work() / "progress.0"); }));
  output("srun -w n1 --profile-calls " + program("split") + " 0.3 0");
  EXPECT_THAT(run("jobwake recover").err, HasSubstr("Not a directory"));
  output("rm ../store && mkdir -p ../store");
  EXPECT_THAT(lines_of(output("jobwake recover")), ElementsAre(HasSubstr("/2/0.n1.")));
  EXPECT_NEAR(folded("2 --metric cpu").seconds("burn"), 0.3, 0.04);
  EXPECT_EQ(report("2")["job"]["state"], "completed");
  EXPECT_THAT(output("ls ../spool/*"), testing::MatchesRegex("1\\.0\\.n2\\.[0-9a-f]+\\.jwk\n"));
}

TEST_F(Faults, ANodeThatDiesLeavesItsLastCheckpoint) {
  write_settings("checkpoint_seconds = 1");
  Started job(in_context("srun --profile-calls sh -c 'echo $PPID $$ >pids; exec " + program("behaviours") +
                         " forever'"));
  ASSERT_TRUE(
      eventually([&] { return run("jobwake report 1").status == 0 && folded("1").seconds("forever") > 1; }));
  // slurmstepd, the rank and the collector go at once, and the spool with them.
  output(fmt::format("kill -KILL {} $(cat pids); rm -r ../spool/*", collector_pids().at(0)));
  EXPECT_GT(folded("1").seconds("main;forever"), 1);
  EXPECT_THAT(notes("1"), HasSubstr("or the node was lost"));
}

/// These start the cluster in their own way.
using OddCluster = Unstarted<>;

TEST_F(OddCluster, ANodeWithoutThePluginIsNamed) {
  start_cluster("NODE_WITHOUT_PLUGIN=n2");
  const Outcome outcome = run("srun -N2 --ntasks-per-node=4 --profile-calls true");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("4 of 8 ranks"));
  EXPECT_THAT(outcome.err, HasSubstr("jobwake: n2: no recording"));
  EXPECT_THAT(output("jobwake report 1"), HasSubstr("4 of 8 ranks recorded; none on n2"));
}

TEST_F(OddCluster, RootNeedNotBeAbleToWriteToTheStore) {
  ONLY_AS_ROOT();
  // As under root squash: the daemons cannot override the store's permissions.
  const std::string squashed = "setpriv --bounding-set=-dac_override,-dac_read_search,-fowner ";
  output("chown nobody ../store; chmod 2700 ../store");
  ASSERT_NE(shell(squashed + "touch " + (store() / "x").native()).status, 0);
  start_cluster(squashed);
  output(as_user() + "srun --profile-calls true");
  EXPECT_EQ(report()["coverage"]["ranks_recorded"], 1);
}

}  // namespace jobwake::test
