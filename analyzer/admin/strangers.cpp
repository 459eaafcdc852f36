#include "analyzer/admin/strangers.hpp"

#include <fmt/format.h>

#include "analyzer/format/amounts.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {

void Strangers::count(const fs::path& path) {
  std::vector<fs::path> pending{path};
  for (; !pending.empty() && entries_left_ > 0; --entries_left_) {
    StoredFile entry{std::move(pending.back())};
    pending.pop_back();
    if (::lstat(entry.path.c_str(), &entry.status) != 0) continue;
    if (S_ISDIR(entry.status.st_mode)) {
      counted_all_ &= is_open_to_caller(entry.path);
      for (const std::string& name : list_directory(entry.path)) pending.push_back(entry.path / name);
      continue;
    }
    ++files_;
    bytes_ += entry.size_bytes();
    if (largest_.path.empty() || entry.size_bytes() > largest_.size_bytes()) largest_ = entry;
  }
  counted_all_ &= pending.empty();
}

void Strangers::add(const Holdings& holdings) {
  // So that one user's tree does not hold up the pruning of all.
  constexpr size_t most_entries = 100'000;
  for (const fs::path& path : holdings.closed) closed_[holdings.user.owner].push_back(path);
  found_ours_ |= !holdings.jobs.empty() || !holdings.code.empty() || !holdings.summaries.empty();
  entries_left_ = most_entries;
  for (const fs::path& path : holdings.others) count(path);
}

std::vector<std::string> Strangers::notes(const fs::path& store) const {
  std::vector<std::string> notes;
  if (files_ > 0 && !found_ours_) {
    notes.push_back(
        fmt::format("nothing in {} was written by jobwake, so it is left as it is", store.native()));
  } else if (files_ > 0) {
    notes.push_back(
        fmt::format("what jobwake did not write stays, and counts against no limit: {}{} in {}, "
                    "of which the largest is {}",
                    counted_all_ ? "" : "at least ", bytes_text(static_cast<double>(bytes_)),
                    count_of(files_, "file"), largest_.path.native()));
  }
  for (const auto& [owner, paths] : closed_) {
    const std::string more =
        paths.size() == 1 ? "" : fmt::format(" and {} more of {}'s", paths.size() - 1, user_name(owner));
    notes.push_back(fmt::format("{}{} cannot be read, so what is in there stays and is in none of these sums",
                                paths.front().native(), more));
  }
  return notes;
}

}  // namespace jobwake
