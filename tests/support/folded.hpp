// Questions about the output of `jobwake export --format folded`.
#pragma once

#include <string>
#include <vector>

namespace jobwake::test {

class Folded {
 public:
  /// Throws on a line that is not `frames MICROSECONDS`.
  explicit Folded(const std::string& text);

  /// The time of the paths that contain `frames`, which are whole names joined by ';'.
  double seconds(const std::string& frames) const;
  /// Of those that contain each of them.
  double seconds_with(const std::vector<std::string>& pieces) const;
  double total_seconds() const;
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::vector<std::pair<std::string, double>> paths_;
};

/// Checks the known answer of tests/programs/split.c: 60/30/10 within 3 points, and its sleep within 5%.
void expect_split(const Folded& wall, double sleep_seconds);

}  // namespace jobwake::test
