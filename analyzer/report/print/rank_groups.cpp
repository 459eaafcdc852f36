#include "analyzer/report/print/rank_groups.hpp"

#include <fmt/format.h>

#include "analyzer/jobs/job_name.hpp"

namespace jobwake {
namespace {

bool share_a_step(const RankProfile& a, const RankProfile& b) {
  return a.step == b.step && without_component(a.job) == without_component(b.job);
}

std::vector<RankGroup> groups_of(RankGroup ranks, size_t most_members, bool steps_apart) {
  std::vector<RankGroup> groups;
  for (const RankProfile& rank : ranks) {
    const bool joins = !groups.empty() && groups.back().size() < most_members &&
                       (!steps_apart || share_a_step(groups.back().back(), rank));
    if (!joins) groups.emplace_back(&rank, 0);
    groups.back() = {groups.back().data(), groups.back().size() + 1};
  }
  return groups;
}

}  // namespace

std::vector<RankGroup> group_ranks(const Profile& profile) {
  constexpr size_t most_groups = 128;
  const size_t count = profile.ranks.size();
  const bool steps_apart = groups_of(profile.ranks, count, true).size() <= most_groups / 2;
  for (size_t members = std::max<size_t>(1, count / most_groups);; members += 1 + members / 32) {
    std::vector<RankGroup> groups = groups_of(profile.ranks, members, steps_apart);
    if (groups.size() <= most_groups) return groups;
  }
}

std::string group_label(const Profile& profile, RankGroup group) {
  const RankProfile& first = group.front();
  const RankProfile& last = group.back();
  const auto step_of = [&](const RankProfile& rank) {
    return (profile.array_tasks.empty() ? "step " : rank.job + ".") + rank.step;
  };
  if (!share_a_step(first, last)) return fmt::format("{} to {}", step_of(first), step_of(last));
  return fmt::format("{}{}{}",
                     share_a_step(profile.ranks.front(), profile.ranks.back()) ? "" : step_of(first) + ": ",
                     first.rank, group.size() == 1 ? "" : fmt::format("-{}", last.rank));
}

std::vector<uint64_t> binned_times(RankGroup group, const std::vector<uint32_t>& bin_of_spot, size_t count) {
  std::vector<uint64_t> times_us(count);
  for (const RankProfile& rank : group) {
    for (const SpotTime& each : rank.spot_times.unpacked()) {
      if (each.kind != TimeKind::idle && bin_of_spot[each.spot] < count)
        times_us[bin_of_spot[each.spot]] += each.time_us;
    }
  }
  return times_us;
}

}  // namespace jobwake
