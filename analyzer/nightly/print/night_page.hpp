// A night as one HTML page that needs nothing else, not even JavaScript.
#pragma once

#include "analyzer/nightly/night.hpp"

namespace jobwake {

std::string night_page(const Night& night);

}  // namespace jobwake
