// What tells a page of jobwake's from any other file.
#pragma once

#include <string_view>

namespace jobwake {

/// It is in the first lines of share/page/report.html and nightly.html.
constexpr std::string_view page_mark = R"(<meta name="generator" content="jobwake">)";

}  // namespace jobwake
