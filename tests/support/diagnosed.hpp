// Questions about the output of `jobwake diagnose --format json`.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/shell.hpp"

namespace jobwake::test {

using Json = nlohmann::json;

class Diagnosed {
 public:
  explicit Diagnosed(const std::string& text) : all_(Json::parse(text)) {}

  const Json& operator[](const char* key) const { return all_.at(key); }
  std::string headline() const { return all_.at("headline"); }
  std::vector<int> culprit_ranks() const;
  /// The names in the first culprit's stack, innermost first.
  std::vector<std::string> culprit_functions() const;
  /// The class that holds a rank. Throws if there is none.
  const Json& class_of(int rank) const;

  /// Expects that this rank alone is blamed, on the node n(rank + 1) unless `node` is given, and at this
  /// line.
  void expect_culprit(int rank, const std::string& file, int line, const std::string& node = "") const;

 private:
  Json all_;
};

}  // namespace jobwake::test
