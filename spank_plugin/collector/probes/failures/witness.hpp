// Adds to a failure's record what only the living process and its family can tell.
#pragma once

#include <optional>

#include "config/settings.hpp"
#include "lib/causes/cause_reader.hpp"
#include "spank_plugin/collector/probes/failures/last_words.hpp"

namespace jobwake {

/// Its ancestors, its latest child, and the lines of the scripts that it is part of.
void place_in_family(const LiveProcess& process, Failure& failure);

class Witness {
 public:
  explicit Witness(const Settings& settings) : withholds_words_(settings.withholds_words) {}

  /// Its words, the circumstances that they call for, and what both make of the failure.
  void hear(const Speaker& speaker, Failure& failure);

 private:
  bool withholds_words_;
  std::optional<CauseReader> reader_;  ///< From the first failure on.
};

}  // namespace jobwake
