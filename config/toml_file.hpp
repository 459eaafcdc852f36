// Parses TOML, with errors that name their place.
#pragma once

#include <toml++/toml.h>

#include "lib/sys/error.hpp"

namespace jobwake {

constexpr size_t max_toml_bytes = 1 << 20;

inline toml::table parse_toml(std::string_view text, const std::string& file_name) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    fail("{}:{}: {}", file_name, error.source().begin.line, error.description());
  }
}

}  // namespace jobwake
