// The values of --format.
#pragma once

#include <cstdint>
#include <string_view>

namespace jobwake {

/// `fixed` is for a command without that option. Its output is not fitted to a terminal.
enum class Format : uint8_t { fixed, text, json, html, dot, csv, prometheus, folded, pprof, trace };

/// `fixed` for any other word.
Format format_named(std::string_view name);
std::string_view format_name(Format format);

}  // namespace jobwake
