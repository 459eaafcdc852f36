#include "analyzer/jobs/near_jobs.hpp"

#include <algorithm>

#include "analyzer/jobs/job_name.hpp"
#include "analyzer/jobs/store_index.hpp"

namespace jobwake {
namespace {

/// The fewest characters added, dropped, changed or swapped, if that is at most `limit`; otherwise more.
size_t slips(std::string_view a, std::string_view b, size_t limit) {
  while (!a.empty() && !b.empty() && a.front() == b.front()) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  if (a.empty() || b.empty()) return a.size() + b.size();
  if (limit == 0) return 1;
  const size_t skipped = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0] ? 2 : 1;
  return 1 + std::min({slips(a.substr(1), b, limit - 1), slips(a, b.substr(1), limit - 1),
                       slips(a.substr(skipped), b.substr(skipped), limit - 1)});
}

}  // namespace

std::vector<std::string> near_jobs(const fs::path& store, const std::string& job) {
  constexpr size_t most_named = 3;
  const size_t limit = job.size() < 6 ? 1 : 2;
  std::vector<std::string> names;
  for (const Whose whose : {Whose::own, Whose::everyones}) {
    std::vector<std::pair<size_t, std::string>> found;
    for (const auto& [date, days] : list_days(store, whose)) {
      for (const fs::path& day : days) {
        for (const JobDirectory& directory : list_jobs(day)) {
          // An array counts as one, unless a task was asked for.
          const std::string name =
              leading_id(job) == job ? leading_id(directory.name.job) : directory.name.job;
          const size_t distance = "run-" + job == name ? 0 : slips(job, name, limit);
          if (distance <= limit && name != job) found.emplace_back(distance, name);
        }
      }
    }
    std::ranges::stable_sort(found, [](const auto& a, const auto& b) { return a.first < b.first; });
    for (const auto& [distance, name] : found) {
      if (names.size() < most_named && std::ranges::find(names, name) == names.end()) names.push_back(name);
    }
    if (!names.empty()) break;
  }
  return names;
}

}  // namespace jobwake
