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

struct UserDirectory {
  fs::path path;
  uid_t owner = 0;
};

/// What one user has under one job id, over all dates and heterogeneous components. It may hold several runs.
struct JobFolder {
  uid_t owner = 0;
  std::string job;
  std::vector<fs::path> directories;  ///< The earliest first; never empty.
  uint64_t changed_unix_us = 0;

  std::vector<fs::path> recordings() const;
  std::string first_date() const {
    return std::string(intended_name(directories.front().parent_path().filename().native()));
  }
};

enum class Whose { own, everyones };

/// Throws if it is there but closed to the caller.
void check_store(const fs::path& store);

/// Everyone's jobs are for root and the members of the store's group to oversee.
Whose whose_to_oversee(const fs::path& store);

/// These three are in order of names.
std::vector<UserDirectory> list_users(const fs::path& store, Whose whose);
std::vector<fs::path> list_days(const UserDirectory& user);
std::vector<JobFolder> list_folders(const UserDirectory& user);

/// The directories of each date, the latest date first. Those that the caller may not read are left out.
std::map<std::string, std::vector<fs::path>, std::greater<>> list_days(const fs::path& store, Whose whose);

std::vector<JobDirectory> list_jobs(const fs::path& day);

/// The files named like recordings in a job's directory, or down to `depth` levels below another.
std::vector<fs::path> list_recordings(const fs::path& directory, int depth = 0);

}  // namespace jobwake
