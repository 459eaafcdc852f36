#include "analyzer/jobs/store_index.hpp"

#include <algorithm>

#include "analyzer/jobs/job_name.hpp"
#include "lib/recording/pack.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

std::optional<uid_t> directory_owner(const fs::path& path) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) ? std::optional(status.st_uid)
                                                                        : std::nullopt;
}

}  // namespace

Whose whose_to_oversee(const fs::path& store) {
  struct stat status {};
  const bool of_admins = ::stat(store.c_str(), &status) == 0 && (status.st_mode & S_ISGID) &&
                         (status.st_gid == ::getegid() || ::group_member(status.st_gid));
  return ::geteuid() == 0 || of_admins ? Whose::everyones : Whose::own;
}

std::vector<UserDirectory> list_users(const fs::path& store, Whose whose) {
  std::vector<UserDirectory> users;
  const uid_t caller = ::geteuid();
  const std::string own_name = user_directory_name(caller);
  std::vector<std::string> names = list_directory(store);
  std::ranges::sort(names);
  for (const std::string& name : names) {
    // A compute node may know the user by number only.
    const bool named_like_own =
        intended_name(name) == own_name || intended_name(name) == std::to_string(caller);
    if (whose == Whose::own && !named_like_own) continue;
    const auto owner = directory_owner(store / name);
    if (owner && (whose == Whose::everyones || *owner == caller)) users.push_back({store / name, *owner});
  }
  return users;
}

std::vector<fs::path> list_days(const UserDirectory& user) {
  std::vector<fs::path> days;
  for (const std::string& name : list_directory(user.path)) {
    if (is_date(name) && directory_owner(user.path / name)) days.push_back(user.path / name);
  }
  std::ranges::sort(days);
  return days;
}

std::map<std::string, std::vector<fs::path>, std::greater<>> list_days(const fs::path& store, Whose whose) {
  std::map<std::string, std::vector<fs::path>, std::greater<>> days;
  for (const UserDirectory& user : list_users(store, whose)) {
    for (const fs::path& day : list_days(user))
      days[std::string(intended_name(day.filename().native()))].push_back(day);
  }
  return days;
}

std::vector<JobFolder> list_folders(const UserDirectory& user) {
  std::map<std::string, JobFolder> by_job;
  for (const fs::path& day : list_days(user)) {
    for (JobDirectory& directory : list_jobs(day)) {
      struct stat status {};
      if (::lstat(directory.path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) continue;
      const std::string job = without_component(directory.name.job);
      JobFolder& folder = by_job.try_emplace(job, JobFolder{user.owner, job}).first->second;
      folder.directories.push_back(std::move(directory.path));
      folder.changed_unix_us = std::max(folder.changed_unix_us, modified_ns(status) / 1000);
    }
  }
  std::vector<JobFolder> folders;
  folders.reserve(by_job.size());
  for (auto& [job, folder] : by_job) {
    std::ranges::sort(folder.directories);
    folders.push_back(std::move(folder));
  }
  return folders;
}

std::vector<fs::path> JobFolder::recordings() const {
  std::vector<fs::path> paths;
  for (const fs::path& directory : directories) {
    for (fs::path& path : list_recordings(directory)) paths.push_back(std::move(path));
  }
  return paths;
}

void check_store(const fs::path& store) {
  if (::access(store.c_str(), R_OK | X_OK) != 0 && errno != ENOENT)
    fail_errno("cannot read the store {}", store.native());
}

std::vector<JobDirectory> list_jobs(const fs::path& day) {
  std::vector<JobDirectory> jobs;
  for (const std::string& name : list_directory(day)) jobs.push_back({day / name, parse_job_directory(name)});
  return jobs;
}

std::vector<fs::path> list_recordings(const fs::path& directory, int depth) {
  std::vector<fs::path> files;
  if (!directory_owner(directory)) return files;
  std::vector<std::string> names = list_directory(directory);
  // A long listing can miss both a pack that is made meanwhile and the files that go into it.
  const bool missed_pack =
      std::ranges::count(names, pack_name) == 0 && ::access((directory / pack_name).c_str(), F_OK) == 0;
  if (missed_pack) names.emplace_back(pack_name);
  for (const std::string& name : names) {
    if (name.ends_with(recording_extension)) {
      files.push_back(directory / name);
    } else if (depth > 0) {
      for (fs::path& file : list_recordings(directory / name, depth - 1)) files.push_back(std::move(file));
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace jobwake
