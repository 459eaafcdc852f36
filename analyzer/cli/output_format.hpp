// The values of --format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace jobwake {

/// `fixed` is for a command without that option. Its output is not fitted to a terminal.
enum class Format : uint8_t { fixed, text, json, html, dot, csv, prometheus, folded, pprof, trace };

/// `fixed` for any other word.
Format format_named(std::string_view name);
std::string_view format_name(Format format);

/// The first of a command's `formats` that the name of its output file stands for, or else its first. Throws
/// if the name stands only for others.
Format format_for_file(std::string_view file, const std::vector<std::string>& formats);

}  // namespace jobwake
