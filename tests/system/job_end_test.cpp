// What reaches a user at a batch job's end: the last lines of its output, and its mail.

#include "tests/support/mishap.hpp"

namespace jobwake::test {

using testing::ContainsRegex;

class JobEnd : public Mishap {
 protected:
  /// The lines of ours with which the output ends.
  std::string closing_lines() const {
    std::vector<std::string> lines = lines_of(read_text(work() / "out"));
    const auto last_of_others = std::find_if(
        lines.rbegin(), lines.rend(), [](const std::string& line) { return !line.starts_with("jobwake: "); });
    lines.erase(lines.begin(), last_of_others.base());
    EXPECT_LE(lines.size(), 6) << join(lines, "\n");
    return join(lines, "\n");
  }

  std::string verdict_of(const std::string& options, const std::string& script) const {
    run(fmt::format("sbatch_and_wait -o out {} --wrap {}", options, shell_word(script)));
    return closing_lines();
  }
};

TEST_F(JobEnd, HasTheVerdictWithOrWithoutSrun) {
  EXPECT_THAT(verdict_of("-c4 --profile-calls", program("split") + " 1.2 0"),
              ContainsRegex("Job 1.* completed.*CPUs.*Next: .*For the report, run: jobwake report 1$"));
  const std::string crash = program("crashes") + " segv";
  for (const std::string& script : {crash, "srun " + crash, crash + "; echo done"}) {
    EXPECT_THAT(verdict_of("--profile-calls", script),
                ContainsRegex("SIGSEGV.* in segv \\(crashes.cpp:[0-9]+\\).*jobwake diagnose [0-9.]+$"))
        << script;
  }
  EXPECT_THAT(verdict_of("--profile-calls", "srun " + crash + "; echo done"),
              ContainsRegex("completed.*SIGSEGV.*Next: "));
  EXPECT_THAT(verdict_of("--profile-calls", "srun true; srun true"),
              StartsWith("jobwake: Job 6 (wrap) completed"));
  // A script that has sent its own output elsewhere.
  EXPECT_THAT(verdict_of("--profile-calls", "exec >log 2>&1; exit 3"), HasSubstr("exited with code 3"));
}

TEST_F(JobEnd, HasTheVerdictAfterATimeLimit) {
  output(fmt::format("sbatch -N4 -t 10 -o out --profile-calls=on-hang=off --wrap 'srun --mpi=pmix {}'",
                     mishap("stuck")));
  await_hang("1");
  output("scontrol update job=1 EndTime=now+1");
  ASSERT_TRUE(eventually([&] { return output("squeue -h").empty(); }, 120s));
  EXPECT_THAT(closing_lines(),
              ContainsRegex(fmt::format("time.* while hung.*Rank 2 on n3 .*mishaps.c:{}", line("stuck"))));
}

TEST_F(JobEnd, OfAStepOpensNoOtherStep) {
  output("salloc sh -c 'for step in 0 1 2; do srun --profile-calls true; done'");
  EXPECT_EQ(output("strace -f -e openat jobwake summary 1.1 2>&1 | grep -o '/[^/.]*[.]n1[.]' | sort -u"),
            "/1.n1.\n");
}

TEST_F(JobEnd, IsSilentUnderAPolicyUnlessItFailed) {
  write_settings("[policy]\npartitions = ['*']");
  EXPECT_EQ(verdict_of("-c4", program("split") + " 1 0"), "");
  EXPECT_THAT(verdict_of("", program("crashes") + " segv"), HasSubstr("SIGSEGV"));
  EXPECT_EQ(verdict_of("", "./crashes segv; echo Slurm calls this completed"), "");
  EXPECT_THAT(verdict_of("", "srun ./crashes segv; true"), HasSubstr("SIGSEGV"));
}

class JobMail : public Cluster {
 protected:
  void SetUp() override {
    write_text(work() / "mailer",
               fmt::format("#!/bin/sh\n{{ echo \"$*\"; cat; }} >{0}/draft.$$ && mv {0}/draft.$$ "
                           "{0}/mail.$SLURM_JOB_ID.$SLURM_JOB_MAIL_TYPE\n",
                           work().native()));
    // MailProg gets none of slurmctld's variables, and this cluster's slurm.conf is not in its usual place.
    write_text(work() / "mail_program",
               fmt::format("#!/bin/sh\nSLURM_CONF={}/slurm.conf exec {}/lib/jobwake/jobwake-mail \"$@\"\n",
                           cluster().native(), prefix().native()));
    output("chmod +x mailer mail_program; ln -s $PWD/mailer ../prefix/etc/jobwake-mailer");
    start_cluster("MORE_SETTINGS=MailProg=" + (work() / "mail_program").native());
  }

  std::string mail_of(const std::string& name) const {
    const fs::path file = work() / ("mail." + name);
    EXPECT_TRUE(eventually([&] { return fs::exists(file); })) << output("ls");
    return read_text(file);
  }

  void submit(const std::string& options, const std::string& script) const {
    run(fmt::format("sbatch_and_wait --mail-type=BEGIN,END,FAIL --mail-user=ada -o out {} --wrap {}", options,
                    shell_word(script)));
  }
};

TEST_F(JobMail, HasTheVerdictTheEfficiencyAndTheLinesToPaste) {
  submit("--mem=1500 --time=48:00:00 --profile-calls", program("split") + " 1.2 0");
  EXPECT_THAT(mail_of("1.Ended"),
              ContainsRegex("^-s Slurm Job_id=1 .* Ended.* ada\nJob 1.* completed.*Efficiency: [0-9]+%.*"
                            "#SBATCH --mem=[0-9]+M.*jobwake report 1"));
  EXPECT_THAT(mail_of("1.Ended"), HasSubstr("#SBATCH --time="));
  EXPECT_EQ(lines_of(mail_of("1.Began")).size(), 1);
  submit("--profile-calls", "srun " + program("crashes") + " segv");
  EXPECT_THAT(mail_of("2.Failed"),
              ContainsRegex("SIGSEGV.* in segv \\(crashes.cpp:[0-9]+\\).*jobwake diagnose 2"));
}

TEST_F(JobMail, GoesOutPlainOnAnyFaultOfOurs) {
  const auto expect_plain = [&](int job, const std::string& options) {
    submit(options, "true");
    EXPECT_THAT(lines_of(mail_of(fmt::format("{}.Ended", job))),
                ElementsAre(ContainsRegex("^-s Slurm Job_id=.* ada$")));
  };
  expect_plain(1, "");
  write_text(settings_file(), "[store");
  expect_plain(2, "");
  write_settings();
  output(
      "rm ../prefix/bin/jobwake; printf '#!/bin/sh\\necho half a verdict; kill -SEGV $$' "
      ">../prefix/bin/jobwake; chmod +x ../prefix/bin/jobwake");
  expect_plain(3, "--profile-calls");
  output("rm ../prefix/bin/jobwake");
  expect_plain(4, "--profile-calls");
}

}  // namespace jobwake::test
