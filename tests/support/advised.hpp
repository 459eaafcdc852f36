// The base of the tests of what a report advises.
#pragma once

#include "tests/support/unstarted.hpp"

namespace jobwake::test {

class Advised : public Unstarted<> {
 protected:
  std::string habit(const std::string& arguments) const { return program("slow_habits") + " " + arguments; }
  static std::string python_habit(const std::string& arguments) {
    return fmt::format("/usr/bin/python3 {} {}", program_source("slow_habits.py").native(), arguments);
  }
  static int line(const std::string& marker) { return line_of("slow_habits.c", "/* " + marker + " */"); }

  /// Without that of a machine which is busy with something else.
  std::vector<std::string> ids(const std::string& job = "last") const {
    const Json all = report(job);
    std::vector<std::string> found;
    for (const Json& each : all["findings"]) {
      if (each["id"] != "waiting_for_cpu") found.push_back(each["id"]);
    }
    return found;
  }

  /// Throws the report if that lacks it.
  Json finding(const std::string& id, const std::string& job = "last") const {
    const Json all = report(job);
    for (const Json& each : all["findings"]) {
      if (each["id"] == id) return each;
    }
    throw std::runtime_error(output("jobwake report " + job));
  }
};

#define EXPECT_NO_FINDING(id) EXPECT_THAT(ids(), Not(Contains(id))) << output("jobwake report last")

}  // namespace jobwake::test
