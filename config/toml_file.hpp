// Parses TOML, with errors that name their place.
#pragma once

#include <algorithm>
#include "config/toml_library.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/file.hpp"

namespace jobwake {

constexpr size_t max_toml_bytes = 1 << 20;

/// In the order of their names, without the hidden ones that editors leave.
inline std::vector<fs::path> toml_files_in(const fs::path& directory) {
  std::vector<fs::path> files;
  for (const std::string& name : list_directory(directory)) {
    if (name.ends_with(".toml") && !name.starts_with('.')) files.push_back(directory / name);
  }
  std::ranges::sort(files);
  return files;
}

inline std::string read_toml_text(const fs::path& file) {
  return read_all(open_regular(file).fd, max_toml_bytes, file);
}

inline toml::table parse_toml(std::string_view text, const std::string& file_name) {
  // The library bounds the nesting of values, but recurses without bound over the parts of a key.
  constexpr size_t max_key_parts = 256;
  size_t line = 1;
  size_t dots = 0;
  for (const char letter : text) {
    if (letter == '\n' || letter == ',') {
      line += letter == '\n';
      dots = 0;
    }
    if (letter == '.' && ++dots > max_key_parts)
      fail("{}:{}: a key has more than {} parts", file_name, line, max_key_parts);
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    fail("{}:{}: {}", file_name, error.source().begin.line, error.description());
  }
}

/// Rules that a site may add to, and of which a bad one costs only itself.
template <class Rule>
struct RuleTables {
  std::string_view name;  ///< As in [[name]].
  /// Throws for a rule that is wrong.
  Rule (*rule_in)(const toml::table& table, const std::string& file_name);
  std::vector<Rule>& sound;
  std::vector<std::string>& errors;

  void add(std::string_view text, const std::string& file_name) const {
    noting_errors([&] {
      for (const auto& [key, content] : parse_toml(text, file_name)) {
        if (key != name || !content.is_array_of_tables())
          fail("{}:{}: each rule must begin with [[{}]]", file_name, key.source().begin.line, name);
        for (const toml::node& each : *content.as_array())
          noting_errors([&] { sound.push_back(rule_in(*each.as_table(), file_name)); });
      }
    });
  }

  void add_files_in(const fs::path& directory) const {
    for (const fs::path& file : toml_files_in(directory))
      noting_errors([&] { add(read_toml_text(file), file); });
  }

  void noting_errors(const auto& work) const {
    try {
      work();
    } catch (const std::runtime_error& error) {
      errors.emplace_back(error.what());
    }
  }
};

}  // namespace jobwake
