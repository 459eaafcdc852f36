// The base of the tests that run a table of job scripts under sbatch, and compare each one's diagnosis.
#pragma once

#include <fmt/format.h>

#include <span>

#include "tests/support/cluster.hpp"

namespace jobwake::test {

struct Death {
  std::string script;  ///< What follows the first line, unless it has one of its own.
  std::string verdict;
  std::string kind;     ///< Of the cause; empty if there must be none.
  std::string said;     ///< A part of the headline.
  std::string place;    ///< As in "a.c:3"; empty if any will do.
  std::string advised;  ///< A part of the next step.
};

class DeathTable : public Cluster {
 protected:
  DeathTable() {
    for (const char* name : {"deaths", "deaths_cxx"}) program(name);
    fs::copy_file(program_source("deaths.py"), work() / "deaths.py");
  }

  static std::string at(const std::string& file, const std::string& marker) {
    const std::string comment = file.ends_with(".c")     ? "/* "
                                : file.ends_with(".cpp") ? "// "
                                : file.ends_with(".py")  ? "# "
                                                         : "! ";
    return fmt::format("{}:{}", file, line_of(file, comment + marker + (file.ends_with(".c") ? " " : "\n")));
  }
  /// The first line of `Death::script` is the script's second.
  static std::string at_line(int line) { return fmt::format("slurm_script:{}", line); }

  /// They run side by side. Each command must tell the same story of each.
  void expect_all(const std::vector<Death>& table, const std::string& options = "") {
    std::vector<std::string> jobs;
    for (const Death& death : table) {
      write_text(work() / "job.sh",
                 (death.script.starts_with("#!") ? "" : "#!/bin/bash\n") + death.script + "\n");
      jobs.push_back(lines_of(output("sbatch --parsable --profile-calls " + options + " job.sh")).at(0));
    }
    ASSERT_TRUE(eventually([&] { return output("sleep 0.2; squeue -h").empty(); }, 400s)) << output("squeue");
    const Json list = Json::parse(output("jobwake list -n 200 --format json"));
    for (size_t i = 0; i < table.size(); ++i) {
      const Diagnosed found = diagnosis(jobs[i]);
      SCOPED_TRACE(fmt::format("{}\ngave: {}\n{}", table[i].script, found.headline(), found["cause"].dump()));
      expect_one(table[i], found);
      for (const Json& job : list["jobs"]) {
        if (job["id"] == jobs[i]) {
          EXPECT_EQ(job["verdict"], table[i].verdict);
        }
      }
    }
  }

 private:
  static void expect_one(const Death& death, const Diagnosed& found) {
    const Json& cause = found["cause"];
    EXPECT_EQ(found["verdict"], death.verdict);
    EXPECT_EQ(cause.is_null() ? "" : cause["kind"].get<std::string>(), death.kind);
    EXPECT_THAT(found.headline(), HasSubstr(death.said));
    EXPECT_THAT(found["next_step"].get<std::string>(), HasSubstr(death.advised));
    if (death.place.empty() || cause.is_null()) return;
    const Json& place = cause["place"];
    const bool has_line = !place.is_null() && !place["line"].is_null();
    EXPECT_THAT(has_line ? place["file"].get<std::string>() + ":" + place["line"].dump() : "nowhere",
                testing::EndsWith(death.place));
  }
};

}  // namespace jobwake::test
