// Finds in what a step has left why its first rank failed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/account/ending/step_story.hpp"
#include "lib/causes/cause.hpp"

namespace jobwake {

/// What stands for a function in a shell script.
constexpr std::string_view script_function = "<script>";

struct FoundCause {
  std::optional<Cause> cause;
  std::vector<NamedPlace> places;     ///< Those that its words or its script name, innermost first.
  bool places_replace_stack = false;  ///< The process's own stack is only that of an interpreter or a tool.
  std::string sequel;
  std::string last_line;              ///< Without a cause: the last on the standard error of the process.
  std::vector<std::string> problems;  ///< Of the site's rules.
};

/// The story must have a first failure. `srun` is the notice of the step's launcher, or null.
FoundCause find_cause(const StepStory& story, const Failure* srun);

}  // namespace jobwake
