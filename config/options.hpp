// The argument of --profile-calls, by which a user adjusts the site's settings for one job.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "config/settings.hpp"

namespace jobwake {

struct Options {
  bool off = false;
  std::optional<uint32_t> hz;
  std::optional<Source> source;
  bool inject = true;
  bool mpi = true;
  bool gpu = false;
  std::optional<OnHang> on_hang;
  bool hold_at_start = false;
  bool hold_at_abort = false;
  std::vector<uint32_t> hold_ranks;  ///< Ascending; empty for all.
  uint32_t hold_timeout_seconds = 600;

  bool holds() const { return hold_at_start || hold_at_abort; }
  Settings applied_to(Settings settings) const;
};

/// Parses `OPT,...`. Throws, naming the option and what it takes.
Options parse_options(std::string_view text);

/// Throws the rest of a sentence that starts with the setting's name.
Source parse_source(std::string_view name);

/// Of those that a user can choose.
std::optional<OnHang> on_hang_named(std::string_view name);

}  // namespace jobwake
