#include "analyzer/render/difference_formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/profile/wording.hpp"
#include "analyzer/render/headline.hpp"
#include "analyzer/render/json.hpp"
#include "analyzer/render/table.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// In the later job, if that has it.
std::pair<const Profile&, uint32_t> latest_line(const Difference& difference, const SharedFrame& frame) {
  if (frame.after != no_location) return {difference.after, frame.after};
  return {difference.before, frame.before};
}

std::string path_words(const Difference& difference, const PathChange& change, size_t most_frames) {
  std::vector<std::string> names;
  for (const SharedFrame& frame :
       std::span(change.frames).first(std::min(change.frames.size(), most_frames))) {
    const auto [profile, location] = latest_line(difference, frame);
    names.push_back(short_function_name(profile.function_at(location).name));
  }
  return join(names, " < ");
}

std::string change_text(double microseconds) {
  return (microseconds < 0 ? "-" : "+") + duration_text(std::abs(microseconds));
}

std::string difference_sentence(const Difference& difference) {
  const auto before_us = static_cast<double>(difference.before.job.elapsed_us);
  const auto after_us = static_cast<double>(difference.after.job.elapsed_us);
  std::string sentence =
      fmt::format("Job {} took {}, and job {} took {} ({:+.0f}%).", job_title(difference.before.job),
                  duration_text(before_us), job_title(difference.after.job), duration_text(after_us),
                  (after_us / std::max(before_us, 1.0) - 1) * 100);
  if (difference.changes.empty())
    return printable(sentence + " No call path changed by more than sampling noise.");
  const PathChange& largest = difference.changes.front();
  return printable(fmt::format("{} Largest change: {} {} in {}.", sentence,
                               change_text(largest.time.change()), difference.summed ? "in all" : "per rank",
                               path_words(difference, largest, 2)));
}

std::vector<const Finding*> findings_only_in(const Profile& profile, const Profile& other) {
  std::vector<const Finding*> only;
  for (const Finding& each : profile.findings) {
    if (std::none_of(other.findings.begin(), other.findings.end(),
                     [&](const Finding& theirs) { return theirs.id == each.id; }))
      only.push_back(&each);
  }
  return only;
}

Json pair_json(const TimePair& time) {
  return {{"before_seconds", time.before / 1e6},
          {"after_seconds", time.after / 1e6},
          {"change_seconds", time.change() / 1e6},
          {"noise_seconds", time.noise() / 1e6}};
}

}  // namespace

std::string difference_text(const Difference& difference) {
  constexpr size_t most_frames = 4;
  std::string page = difference_sentence(difference) + "\n";
  for (const Finding* gone : findings_only_in(difference.before, difference.after))
    page += "Before only: " + printable(gone->summary) + "\n";
  for (const Finding* come : findings_only_in(difference.after, difference.before))
    page += "After only: " + printable(come->summary) + "\n";

  Table activities("rrrl");
  activities.add({"before", "after", "change"});
  const auto row = [](const TimePair& time, const std::string& words) {
    return std::vector{duration_text(time.before), duration_text(time.after),
                       std::abs(time.change()) > time.noise() ? change_text(time.change()) : "noise", words};
  };
  for (size_t i = 0; i < activity_count; ++i) {
    const TimePair& time = difference.activities[i];
    if ((time.before + time.after) * 1000 > difference.time.before + difference.time.after)
      activities.add(row(time, std::string(words_for(static_cast<Activity>(i)).label)));
  }
  page += (difference.summed ? "\nTime of all ranks\n" : "\nTime per rank\n") + activities.text();

  Table paths("rrrll");
  paths.add({"before", "after", "change", "hottest line", "function and its callers"});
  for (const PathChange& change : difference.changes) {
    const auto [profile, location] = latest_line(difference, change.frames.front());
    std::vector<std::string> cells = row(change.time, place_text(profile, location));
    cells.push_back(path_words(difference, change, most_frames));
    paths.add(cells);
  }
  if (!difference.changes.empty())
    page += "\nCall paths that changed by more than sampling noise\n" + paths.text();

  page += "\nJobs\n";
  for (const auto& [label, profile] :
       {std::pair{"Before", &difference.before}, {"After", &difference.after}}) {
    page += fmt::format("  {}: {} {}.\n", label, job_sentence(*profile),
                        count_of(profile->coverage.samples, "sample"));
    for (const Gap& gap : profile->coverage.gaps) page += "  Note: " + gap_sentence(gap) + ".\n";
  }
  return page;
}

std::string difference_json(const Difference& difference) {
  Json all{
      {"schema", json_schema}, {"headline", difference_sentence(difference)}, {"summed", difference.summed}};
  for (const auto& [key, profile] : {std::pair{"before", &difference.before}, {"after", &difference.after}})
    all[key] = {{"job", job_json(profile->job)},
                {"findings", findings_json(*profile)},
                {"coverage", coverage_json(*profile)}};
  all["total"] = pair_json(difference.time);
  for (size_t i = 0; i < activity_count; ++i)
    all["time"][std::string(words_for(static_cast<Activity>(i)).key)] = pair_json(difference.activities[i]);
  Json& changes = all["changes"] = Json::array();
  for (const PathChange& change : difference.changes) {
    Json& frames = changes.emplace_back(pair_json(change.time))["frames"] = Json::array();
    for (const SharedFrame& frame : change.frames) {
      const auto [profile, location] = latest_line(difference, frame);
      frames.push_back(frame_json(profile.names, location));
    }
  }
  return json_text(all);
}

}  // namespace jobwake
