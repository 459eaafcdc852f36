// A night as one HTML page that needs nothing else, not even JavaScript.
#pragma once

#include "analyzer/nightly/night.hpp"
#include "analyzer/nightly/print/job_links.hpp"

namespace jobwake {

std::string night_page(const Night& night, JobLinks& links);
inline std::string night_page(const Night& night) {
  JobLinks none;
  return night_page(night, none);
}

}  // namespace jobwake
