// A night for mail and for programs.
#pragma once

#include "analyzer/nightly/night.hpp"

namespace jobwake {

std::string night_text(const Night& night);
std::string night_json(const Night& night);
/// One table, whose first column says what a row is about.
std::string night_csv(const Night& night);
/// The totals, for node_exporter's textfile collector.
std::string night_prometheus(const Night& night);

}  // namespace jobwake
