#include "analyzer/site/digests.hpp"

#include <fmt/format.h>

#include "analyzer/format/amounts.hpp"
#include "analyzer/nightly/print/night_words.hpp"
#include "analyzer/site/private_folder.hpp"
#include "lib/recording/store.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr std::string_view digest_mark = "Subject: jobwake: ";

struct Matter {
  const Concern* concern = nullptr;
  JobSet jobs;  ///< The user's own among those of the concern.
  double hours = 0;
};

/// A failure can be shared by several users, and each hears only of their own jobs. A suspect node is not
/// theirs to mend.
std::map<uid_t, std::vector<Matter>> matters_by_user(const Night& night) {
  std::map<uid_t, std::vector<Matter>> all;
  for (const Concern& concern : night.concerns) {
    if (concern.kind == Concern::Kind::suspect_node) continue;
    std::map<uid_t, Matter> shares;
    for (const JobSummary* job : concern.of.jobs) {
      Matter& share = shares.try_emplace(job->run.owner, Matter{&concern}).first->second;
      share.jobs.add(*job);
      share.hours =
          concern.kind == Concern::Kind::failure ? share.hours + to_hours(job->core_us) : concern.lost_hours;
    }
    for (auto& [user, share] : shares) all[user].push_back(std::move(share));
  }
  return all;
}

std::string matter_text(const Matter& matter) {
  const Concern& concern = *matter.concern;
  const bool is_failure = concern.kind == Concern::Kind::failure;
  const std::string summary =
      is_failure ? fmt::format("{} failed: {}.", count_of(matter.jobs.jobs.size(), "job"), concern.subject)
                 : concern.summary;
  std::string text =
      fmt::format("\n{}\n  Lost: {} core-hours, in job{} {}.\n", printable(summary), hours_text(matter.hours),
                  matter.jobs.jobs.size() == 1 ? "" : "s", printable(first_few(matter.jobs.job_ids())));
  if (!is_failure) text += "  Next: " + printable(concern.next_step) + "\n";
  return text + "  For more, run: " + printable(command_for(*matter.jobs.costliest_first().front())) + "\n";
}

std::string digest_text(const Night& night, std::vector<Matter> matters) {
  constexpr size_t most_told = 3;
  std::ranges::stable_sort(matters, std::greater(), &Matter::hours);
  std::string text = fmt::format("{}{} to mend in your jobs of {}\n", digest_mark,
                                 count_of(matters.size(), "thing"), span_text(night.span));
  for (const Matter& matter : std::span(matters).first(std::min(matters.size(), most_told)))
    text += matter_text(matter);
  if (matters.size() > most_told)
    text += fmt::format("\nFor the rest, run: jobwake nightly --since @{} --until @{}\n", night.span.since,
                        night.span.until);
  return text;
}

}  // namespace

void write_digests(const Night& night, const StoreChoice& choice, const fs::path& directory) {
  const PrivateFolder folder(directory, choice.store_path());
  std::set<std::string> names;
  for (const auto& [user, matters] : matters_by_user(night)) {
    const std::string name = user_directory_name(user) + ".txt";
    folder.write(name, digest_text(night, matters), digest_mark);
    names.insert(name);
  }
  for (const std::string& name : list_directory(directory)) {
    if (name.ends_with(".txt") && !names.contains(name)) folder.remove(name, digest_mark);
  }
}

}  // namespace jobwake
