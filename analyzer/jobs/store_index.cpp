#include "analyzer/jobs/store_index.hpp"

#include <algorithm>

namespace jobwake {
namespace {

std::optional<uid_t> directory_owner(const fs::path& path) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) ? std::optional(status.st_uid)
                                                                        : std::nullopt;
}

}  // namespace

std::map<std::string, std::vector<fs::path>, std::greater<>> list_days(const fs::path& store, Whose whose) {
  std::map<std::string, std::vector<fs::path>, std::greater<>> days;
  const uid_t caller = ::geteuid();
  const std::string own_name = user_directory_name(caller);
  for (const std::string& user : list_directory(store)) {
    // A compute node may know the user by number only.
    const bool named_like_own =
        intended_name(user) == own_name || intended_name(user) == std::to_string(caller);
    if (whose == Whose::own && !named_like_own) continue;
    const auto owner = directory_owner(store / user);
    if (!owner || (whose == Whose::own && *owner != caller)) continue;
    for (const std::string& day : list_directory(store / user)) {
      if (intended_name(day) != "binaries" && intended_name(day) != "cubins" &&
          directory_owner(store / user / day))
        days[std::string(intended_name(day))].push_back(store / user / day);
    }
  }
  return days;
}

std::vector<JobDirectory> list_jobs(const fs::path& day) {
  std::vector<JobDirectory> jobs;
  for (const std::string& name : list_directory(day)) jobs.push_back({day / name, parse_job_directory(name)});
  return jobs;
}

std::vector<fs::path> list_recordings(const fs::path& directory, int depth) {
  std::vector<fs::path> files;
  if (!directory_owner(directory)) return files;
  for (const std::string& name : list_directory(directory)) {
    if (name.ends_with(recording_extension)) {
      files.push_back(directory / name);
    } else if (depth > 0) {
      for (fs::path& file : list_recordings(directory / name, depth - 1)) files.push_back(std::move(file));
    }
  }
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace jobwake
