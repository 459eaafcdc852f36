// Finds and loads the TOML file of settings.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "config/settings.hpp"

namespace jobwake {

/// Throws on bad syntax, an unknown key or a bad value, naming the file and the line.
Settings parse_settings(std::string_view toml, const std::string& file_name);

/// The defaults if `file` is empty.
Settings load_settings(const std::filesystem::path& file);

/// PREFIX/etc/jobwake.toml, else /etc/jobwake.toml; empty if neither exists.
std::filesystem::path installed_settings_file();

}  // namespace jobwake
