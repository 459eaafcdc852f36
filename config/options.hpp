// The argument of --profile-calls, by which a user adjusts the site's settings for one job.
#pragma once

#include <optional>
#include <string_view>

#include "config/settings.hpp"

namespace jobwake {

struct Options {
  bool off = false;
  std::optional<uint32_t> hz;
  std::optional<Source> source;

  Settings applied_to(Settings settings) const;
};

/// Parses `OPT,...`. Throws, naming the option and what it takes.
Options parse_options(std::string_view text);

/// Throws the rest of a sentence that starts with the setting's name.
Source parse_source(std::string_view name);

}  // namespace jobwake
