// Which jobs `list` shows.
#pragma once

#include <set>

#include "analyzer/jobs/outline.hpp"

namespace jobwake {

struct JobFilter {
  std::vector<std::string> names;  ///< Patterns, as are the next. None for any.
  std::vector<std::string> users;
  std::set<Verdict> verdicts;
  uint64_t since_unix_s = 0;  ///< The job had not ended before.

  /// All but the verdict, for which Slurm may have to be asked.
  bool may_take(const JobOutline& job) const;
};

/// For a verdict's name, or for Slurm's name of a state. Throws, listing them.
std::set<Verdict> verdicts_named(std::string_view word);

}  // namespace jobwake
