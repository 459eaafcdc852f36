// Decides from the user's options and the site's policy whether and how a step is profiled.
#pragma once

#include "config/options.hpp"

namespace jobwake {

struct StepFacts {
  std::string partition;
  std::string account;
  std::string program;
};

struct Decision {
  std::optional<Settings> settings;  ///< Empty: it is not profiled.
  std::string remark;                ///< Where the site overrules what the user has asked for.
};

/// `options` is empty if the user has not asked.
Decision decide(const std::optional<Options>& options, Settings site, const StepFacts& step);

bool matches_any(const std::vector<std::string>& patterns, std::string_view name);

}  // namespace jobwake
