#include "analyzer/report/print/page_lists.hpp"

#include <algorithm>
#include <map>

#include "analyzer/format/amounts.hpp"
#include "analyzer/format/clipped.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// As the outline has it.
std::string step_id_of(const Profile& profile, const RankProfile& rank) {
  return profile.array_tasks.empty() ? rank.step : rank.job + "." + rank.step;
}

std::vector<const RankProfile*> ranks_of_longest_step(const Profile& profile) {
  std::map<std::string, std::pair<uint64_t, std::vector<const RankProfile*>>> steps;
  for (const RankProfile& rank : profile.ranks) {
    auto& [time_us, ranks] = steps[rank.step_name()];
    time_us += rank.wall_us;
    ranks.push_back(&rank);
  }
  const auto longest =
      std::ranges::max_element(steps, {}, [](const auto& each) { return each.second.first; });
  return longest == steps.end() ? std::vector<const RankProfile*>() : std::move(longest->second.second);
}

}  // namespace

std::string command_line_of(const StepOutline& step) {
  std::string command;
  for (const std::string& word : step.command) {
    // Slurm runs a copy of the script, whose path tells nothing.
    const bool is_copy = command.empty() && step.id.ends_with("batch");
    command += is_copy ? "[the job's script]" : (command.empty() ? "" : " ") + shell_word(word);
  }
  return clipped(command, 200);
}

Json steps_data(const Profile& profile, const std::vector<RankGroup>& groups) {
  constexpr size_t most_steps = 300;
  std::map<std::string, std::vector<size_t>> groups_by_step;
  for (size_t i = 0; i < groups.size(); ++i) {
    const std::string id = step_id_of(profile, groups[i].front());
    if (id == step_id_of(profile, groups[i].back())) groups_by_step[id].push_back(i);
  }
  const JobOutline& job = profile.job;
  Json list = Json::array();
  for (const StepOutline& step : std::span(job.steps).first(std::min(job.steps.size(), most_steps))) {
    list.push_back(
        {{"id", step.id},
         {"isScript", step.is_script()},
         {"command", command_line_of(step)},
         {"start", to_seconds(step.started_unix_us - std::min(step.started_unix_us, job.started_unix_us))},
         {"seconds", to_seconds(step.elapsed_us)},
         {"ranks", step.rank_count()},
         {"nodes", clipped(step.node_list, 60)},
         {"state", verdict_name(step.fate.verdict)},
         {"groups", groups_by_step[step.id]}});
  }
  return {{"rows", list}, {"leftOut", job.steps.size() - list.size()}};
}

Json slowest_ranks_data(const Profile& profile, const std::vector<RankGroup>& groups) {
  constexpr size_t most_rows = 8;
  std::vector<const RankProfile*> ranks = ranks_of_longest_step(profile);
  Json list = Json::array();
  if (ranks.size() <= 2 * most_rows) return list;
  std::ranges::stable_sort(ranks, std::greater(), &RankProfile::work_us);
  const double median_us = ranks[ranks.size() / 2]->work_us();
  for (const RankProfile* rank : std::span(ranks).first(most_rows)) {
    const auto group = std::ranges::find_if(groups, [&](RankGroup each) { return rank <= &each.back(); });
    list.push_back({{"label", group_label(profile, {rank, 1})},
                    {"group", group - groups.begin()},
                    {"node", rank->node},
                    {"seconds", rank->work_us() / 1e6},
                    {"median", median_us / 1e6}});
  }
  return list;
}

}  // namespace jobwake
