// A static site: an index of nights, and in a directory for each night its page and those of its jobs.
#pragma once

#include "analyzer/jobs/store_choice.hpp"
#include "analyzer/nightly/night.hpp"

namespace jobwake {

/// Adds the night, or brings it up to date. With `keep_s`, removes the nights that ended longer ago, but
/// never this one.
void write_pages(const Night& night, const StoreChoice& choice, const fs::path& directory,
                 std::optional<uint64_t> keep_s);

}  // namespace jobwake
