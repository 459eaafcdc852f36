// The source lines that a page leads to: that of a failure, and those of its findings.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/report/print/source_lines.hpp"
#include "analyzer/report/report.hpp"

namespace jobwake {

std::optional<SourcePlace> place_of_failure(const Report& report);

/// Its node of the call tree; the root if it has none.
uint32_t call_of(const Finding& finding, const Profile& profile);

/// The program's own line, also for a finding on a library's function.
std::optional<SourcePlace> place_of(const Finding& finding, const Profile& profile);

/// All of those, that of the failure first.
std::vector<SourcePlace> marked_places(const Report& report);

}  // namespace jobwake
