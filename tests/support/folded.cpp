#include "tests/support/folded.hpp"

#include "lib/sys/text.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

Folded::Folded(const std::string& text) : text_(text) {
  for (const std::string& line : lines_of(text)) {
    const size_t space = line.rfind(' ');
    const auto microseconds = parse_number<uint64_t>(line.substr(space + 1)).value();
    paths_.emplace_back(";" + line.substr(0, space) + ";", static_cast<double>(microseconds) / 1e6);
  }
}

double Folded::seconds(const std::string& frames) const {
  const std::string wanted = frames.empty() ? "" : ";" + frames + ";";
  double sum = 0;
  for (const auto& [path, time] : paths_) sum += path.find(wanted) != std::string::npos ? time : 0;
  return sum;
}

double Folded::seconds_with(const std::vector<std::string>& pieces) const {
  double sum = 0;
  for (const auto& each : paths_) {
    const auto is_in = [&](const std::string& frames) {
      return each.first.find(";" + frames + ";") != std::string::npos;
    };
    sum += std::all_of(pieces.begin(), pieces.end(), is_in) ? each.second : 0;
  }
  return sum;
}

double Folded::total_seconds() const { return seconds(""); }

void expect_split(const Folded& wall, double sleep_seconds) {
  SCOPED_TRACE(wall.text());
  const double burn = wall.seconds("burn");
  EXPECT_NEAR(wall.seconds("main;phase_a;burn") / burn, 0.6, 0.03);
  EXPECT_NEAR(wall.seconds("main;phase_b;burn") / burn, 0.3, 0.03);
  EXPECT_NEAR(wall.seconds("main;phase_c;burn") / burn, 0.1, 0.03);
  EXPECT_NEAR(wall.seconds("main;nap"), sleep_seconds, sleep_seconds * 0.05);
}

}  // namespace jobwake::test
