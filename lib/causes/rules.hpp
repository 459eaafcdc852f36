// The rules of share/causes, which say what programs' messages mean. See docs/causes.md.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/causes/pattern.hpp"
#include "lib/recording/failure_records.hpp"

namespace jobwake {

struct CauseRule {
  std::string origin;  ///< FILE:LINE
  std::string kind;
  std::optional<Pattern> pattern;
  std::vector<std::string> programs;  ///< Shell patterns for the program's name; none for any.
  std::vector<uint32_t> statuses;     ///< As a shell gives them; none for any.
  std::string message;  ///< With the next, a text in which `{name}` stands for a group of the pattern.
  std::string next_step;
  FailureRole role = FailureRole::own;
  bool general = false;  ///< It only tells the kind of a line that was picked as the error.
  bool after_faults = false;
};

struct CauseRules {
  std::vector<CauseRule> sound;
  std::vector<std::string> errors;  ///< Each names its file and line.
};

/// A bad rule costs only itself.
void add_cause_rules(std::string_view toml, const std::string& file_name, CauseRules& rules);
/// Those of this installation, in the order of their file names.
CauseRules load_cause_rules();

/// Replaces each `{name}`.
std::string filled_in(std::string_view text, const Match& match);

}  // namespace jobwake
