// Paths that differ only by their numbers, as one pattern in which `*` stands for a number.
#pragma once

#include <string>
#include <string_view>

namespace jobwake {

/// The same for all paths and patterns of one family.
std::string path_family(std::string_view path);
/// Of two of one family. The numbers in which they agree stay.
std::string common_pattern(std::string_view first, std::string_view second);
/// Without the last slash, unless that is the root.
std::string_view directory_of(std::string_view path);
/// The pattern for all that is under the innermost directory that holds both; empty if that is the root.
std::string common_tree(std::string_view first, std::string_view second);
inline bool is_pattern(std::string_view path) { return path.find('*') != std::string_view::npos; }

}  // namespace jobwake
