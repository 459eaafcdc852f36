#include "lib/upkeep/personal_store.hpp"

#include <algorithm>
#include <map>
#include <random>

#include "lib/recording/store.hpp"
#include "lib/upkeep/removal.hpp"

namespace jobwake {
namespace {

/// The caller's own, and no links.
std::vector<fs::path> own_directories_in(const fs::path& parent) {
  std::vector<fs::path> directories;
  for (const std::string& name : list_directory(parent)) {
    struct stat status {};
    if (::lstat((parent / name).c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
        status.st_uid == ::geteuid())
      directories.push_back(parent / name);
  }
  return directories;
}

enum class Part { code, days };

std::vector<fs::path> directories_of(const fs::path& store, Part part) {
  std::vector<fs::path> directories;
  for (const fs::path& user : own_directories_in(store)) {
    if (!is_named_like_users_directory(user, ::geteuid())) continue;
    for (const fs::path& directory : own_directories_in(user)) {
      const std::string name(intended_name(directory.filename().native()));
      if (part == Part::days ? is_date(name) : name == "binaries" || name == "cubins")
        directories.push_back(directory);
    }
  }
  return directories;
}

/// Recordings are small, so their whole blocks count.
uint64_t bytes_on_disk(const fs::path& path) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0 ? status.st_blocks * S_BLKSIZE : 0;
}

/// Never less than our files there take, and much cheaper to learn.
uint64_t bytes_of_files_in(const std::vector<fs::path>& directories) {
  uint64_t sum = 0;
  for (const fs::path& directory : directories) {
    for (const std::string& name : list_directory(directory)) sum += bytes_on_disk(directory / name);
  }
  return sum;
}

/// A large store is measured by only some steps, so that a step's mean cost does not grow with the store.
bool is_turn_to_measure(size_t job_count) {
  constexpr size_t jobs_per_step = 500;
  return job_count <= jobs_per_step || std::random_device()() % job_count < jobs_per_step;
}

struct StoredJob {
  std::vector<StoredFile> files;
  uint64_t size_bytes = 0;
  uint64_t written_unix_us = 0;

  void add(const std::vector<StoredFile>& more) {
    for (const StoredFile& file : more) {
      files.push_back(file);
      size_bytes += file.status.st_blocks * S_BLKSIZE;
      written_unix_us = std::max(written_unix_us, file.written_unix_us());
    }
  }
};

}  // namespace

StoreBound::StoreBound(const Room& room, uint64_t max_bytes) {
  constexpr uint64_t parts_of_capacity = 10;
  recording_bytes = code_bytes = std::min(max_bytes, room.capacity_bytes() / parts_of_capacity) / 2;
}

uint64_t StoreBound::code_to_keep(const Room& room, uint64_t held_bytes) const {
  const uint64_t within_bound = held_bytes > code_bytes ? well_below(code_bytes) : held_bytes;
  return std::min(within_bound, held_bytes - std::min(held_bytes, room.shortage_for_code_bytes()));
}

uint64_t estimate_code_bytes(const fs::path& store) {
  uint64_t sum = 0;
  for (const fs::path& directory : directories_of(store, Part::code)) {
    for (const std::string& name : list_directory(directory)) {
      if (is_named_like_code(name) || name.ends_with(".claim")) sum += bytes_on_disk(directory / name);
    }
  }
  return sum;
}

size_t shed_code(const fs::path& store, uint64_t max_bytes, uint64_t spared_unix_us) {
  std::vector<StoredFile> files;
  for (const fs::path& directory : directories_of(store, Part::code)) {
    const Sifted sifted = sift(directory, ::geteuid(), is_own_code);
    std::ranges::copy(sifted.ours, std::back_inserter(files));
    std::ranges::copy_if(sifted.drafts, std::back_inserter(files), is_abandoned);
  }
  std::ranges::sort(files, std::greater(), &StoredFile::written_unix_us);
  size_t removed = 0;
  uint64_t newer_bytes = 0;
  for (const StoredFile& file : files) {
    newer_bytes += file.status.st_blocks * S_BLKSIZE;
    if (newer_bytes > max_bytes && file.written_unix_us() < spared_unix_us)
      removed += remove_as_seen(store, file);
  }
  return removed;
}

size_t shed_jobs(const fs::path& store, uint64_t max_bytes, const std::string& own_job) {
  std::vector<fs::path> directories;
  for (const fs::path& day : directories_of(store, Part::days)) {
    for (const std::string& name : list_directory(day)) directories.push_back(day / name);
  }
  if (!is_turn_to_measure(directories.size()) || bytes_of_files_in(directories) <= max_bytes) return 0;

  std::map<std::string, StoredJob> by_name;
  for (const fs::path& directory : directories) {
    std::error_code ignored;
    if (!fs::is_directory(fs::symlink_status(directory, ignored))) continue;
    const Sifted sifted = sift(directory, ::geteuid(), is_own_recording);
    StoredJob& job = by_name[parse_job_directory(directory.filename().native()).job];
    job.add(sifted.ours);
    job.add(sifted.drafts);
  }
  uint64_t held_bytes = 0;
  std::vector<const StoredJob*> oldest_first;
  for (const auto& [name, job] : by_name) {
    held_bytes += job.size_bytes;
    if (name != own_job && !job.files.empty()) oldest_first.push_back(&job);
  }
  if (held_bytes <= max_bytes) return 0;
  std::ranges::sort(oldest_first, {}, &StoredJob::written_unix_us);
  size_t removed = 0;
  for (; removed < oldest_first.size() && held_bytes > well_below(max_bytes); ++removed) {
    const StoredJob& job = *oldest_first[removed];
    for (const StoredFile& file : job.files) {
      if (remove_as_seen(store, file)) remove_emptied_job(store, file.path.parent_path());
    }
    held_bytes -= job.size_bytes;
  }
  return removed;
}

}  // namespace jobwake
