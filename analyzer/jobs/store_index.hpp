// Lists the store's directories without opening a recording, and without following a link.
#pragma once

#include <map>
#include <vector>

#include "lib/recording/store.hpp"

namespace jobwake {

struct JobDirectory {
  fs::path path;
  JobDirectoryName name;
};

enum class Whose { own, everyones };

/// The directories of each date, the latest date first. Those that the caller may not read are left out.
std::map<std::string, std::vector<fs::path>, std::greater<>> list_days(const fs::path& store, Whose whose);

std::vector<JobDirectory> list_jobs(const fs::path& day);

/// The files named like recordings in a job's directory, or down to `depth` levels below another.
std::vector<fs::path> list_recordings(const fs::path& directory, int depth = 0);

}  // namespace jobwake
