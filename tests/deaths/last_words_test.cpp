// What becomes of a failing job's words: in its recording, under a site's rules, and across many jobs.

#include "lib/sys/text.hpp"
#include "tests/support/death_table.hpp"

namespace jobwake::test {

class FailingWords : public DeathTable {
 protected:
  void run_job(const std::string& command, const std::string& options = "") const {
    run(fmt::format("sbatch_and_wait --profile-calls {} --wrap {}", options, shell_word(command)));
  }
  std::string stored_text() const {
    return output("for file in ../store/*/*/*/*.jwk; do zstd -dc $file; done | strings");
  }
  void add_rules(const std::string& toml) const {
    write_text(prefix() / "share/jobwake/causes/site.toml", toml);
  }
};

TEST_F(FailingWords, NameTheirLineInTheOutputAndOutliveIt) {
  run_job("seq 200; srun python3 deaths.py load_settings");
  const fs::path file = work() / "slurm-1.out";
  const Diagnosed found = diagnosis("1");
  EXPECT_EQ(found["output_file"], file.native());
  EXPECT_EQ(lines_of(read_text(file)).at(found["output_line"].get<size_t>() - 1),
            "KeyError: 'learning_rate'");
  EXPECT_THAT(found.headline(),
              HasSubstr(fmt::format("Output: {}, line {}.", file.native(), found["output_line"].dump())));
  EXPECT_THAT(read_text(file), testing::ContainsRegex("jobwake: Job 1 failed .* raised KeyError"));
  fs::remove(file);
  EXPECT_EQ(diagnosis("1")["cause"]["message"], "KeyError: 'learning_rate'");
  EXPECT_THAT(lines_of(output("jobwake report 1")).at(1), HasSubstr("raised KeyError"));
}

TEST_F(FailingWords, HaveNoSecretsAndStayText) {
  run_job("./deaths leaks_secret");
  EXPECT_THAT(read_text(work() / "slurm-1.out"), HasSubstr("hunter2"));
  EXPECT_THAT(stored_text(), testing::AllOf(HasSubstr("cannot reach"), Not(HasSubstr("hunter2"))));
  for (const char* command :
       {"diagnose 1", "report 1", "report 1 --format html", "nightly --date today --format html"}) {
    const std::string shown = output(std::string("jobwake ") + command);
    EXPECT_THAT(shown, HasSubstr("bob:***@db")) << command;
    EXPECT_EQ(shown.find_first_of("\033\a"), std::string::npos) << command;
    if (shown.starts_with("<!")) {
      EXPECT_THAT(shown, Not(HasSubstr("<b>postgres"))) << command;
    }
  }
}

TEST_F(FailingWords, AreOnlyAKindWhereTheSiteSaysSo) {
  for (const std::string key : {"record_last_words", "record_command_lines"}) {
    write_settings("[policy]\n" + key + " = false");
    run_job("python3 deaths.py load_settings");
    const Diagnosed found = diagnosis();
    EXPECT_EQ(found["cause"]["kind"], "python_exception");
    EXPECT_TRUE(found["cause"]["message"].is_null());
  }
  EXPECT_THAT(stored_text(), testing::AllOf(HasSubstr("python_exception"), Not(HasSubstr("learning_rate"))));
}

TEST_F(FailingWords, AreReadByASitesOwnRulesAlsoAfterwards) {
  run_job("./deaths complains");
  EXPECT_EQ(diagnosis()["cause"]["quoted"], true);
  add_rules(
      "[[rule]]\nkind = 'bad_mesh'\npattern = 'the mesh has no (?<part>\\w+)'\nnext_step = 'Add a "
      "{part}.'\n\n"
      "[[rule]]\nkind = 'broken'\npattern = '('\n");
  const Diagnosed found = diagnosis();
  EXPECT_EQ(found["cause"]["kind"], "bad_mesh");
  EXPECT_EQ(found["next_step"], "Add a boundary.");
  EXPECT_THAT(found["coverage"]["notes"].dump(), HasSubstr("site.toml:8"));
  EXPECT_THAT(run("jobwake doctor").out, HasSubstr("site.toml:8"));
}

TEST_F(FailingWords, GroupTheTasksOfAnArrayAndTheFailuresOfANight) {
  run_job(
      "case $SLURM_ARRAY_TASK_ID in 1|2|3) python3 deaths.py opens part_$SLURM_ARRAY_TASK_ID.csv ;; "
      "4) python3 deaths.py divides ;; 5) python3 deaths.py load_settings ;; 6) python3 deaths.py imports ;; "
      "7) ./deaths silent ;; 8) ./deaths segv ;; esac",
      "--array=1-10");
  const Diagnosed found = diagnosis("1");
  const Json& groups = found["task_groups"];
  ASSERT_EQ(groups.size(), 7) << groups.dump();
  EXPECT_EQ(groups.front()["tasks"], Json({1, 2, 3}));
  EXPECT_THAT(groups.front()["signature"], StartsWith("FileNotFoundError"));
  EXPECT_EQ(groups.back()["tasks"], Json({9, 10}));
  EXPECT_THAT(found.headline(), StartsWith("Job 1_1 failed"));
  EXPECT_EQ(report("1")["task_groups"], groups);

  const Json night = Json::parse(output("jobwake nightly --date today --format json"));
  EXPECT_EQ(night["failures"].size(), 6) << night["failures"].dump();
  EXPECT_THAT(night["failures"].dump(), HasSubstr("KeyError: 'learning_rate', in load_settings"));
  EXPECT_EQ(night["totals"]["failed_jobs"], 8);
  EXPECT_EQ(night["totals"]["explained_share"], 7.0 / 8);
}

}  // namespace jobwake::test
