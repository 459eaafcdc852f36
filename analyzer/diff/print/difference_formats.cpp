#include "analyzer/diff/print/difference_formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/account/print/job_json.hpp"
#include "analyzer/account/sentences.hpp"
#include "analyzer/account/wording.hpp"
#include "analyzer/diff/change_words.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/format/json.hpp"
#include "analyzer/format/table.hpp"
#include "analyzer/report/print/report_json.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

Json pair_json(const TimePair& time) {
  return {{"before_seconds", time.before / 1e6},
          {"after_seconds", time.after / 1e6},
          {"change_seconds", time.change() / 1e6},
          {"noise_seconds", time.noise() / 1e6}};
}

}  // namespace

std::string difference_text(const Difference& difference) {
  constexpr size_t most_frames = 4;
  std::string page = difference.headline + "\n";
  for (const Finding& gone : difference.findings_gone)
    page += "Before only: " + printable(gone.summary) + "\n";
  for (const Finding& come : difference.findings_come)
    page += "After only: " + printable(come.summary) + "\n";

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
  for (const auto& [label, report] :
       {std::pair{"Before", &difference.before}, {"After", &difference.after}}) {
    page += fmt::format("  {}: {} {}.\n", label, report->job_sentence,
                        count_of(report->profile.coverage.samples, "sample"));
    for (const Gap& gap : report->profile.coverage.gaps) page += "  Note: " + gap_sentence(gap) + ".\n";
  }
  return page;
}

std::string difference_json(const Difference& difference) {
  Json all{{"schema", json_schema}, {"headline", difference.headline}, {"summed", difference.summed}};
  for (const auto& [key, report] : {std::pair{"before", &difference.before}, {"after", &difference.after}})
    all[key] = {{"job", job_json(report->profile.job)},
                {"findings", findings_json(*report)},
                {"coverage", coverage_json(report->profile)}};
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
