#include <map>

#include "analyzer/export/formats.hpp"

namespace jobwake {

void for_each_spot(const Profile& profile, Metric metric,
                   const std::function<void(const RankProfile&, uint32_t spot, uint64_t time_us)>& visit) {
  const auto visit_rank = [&](const RankProfile& rank) {
    std::map<uint32_t, uint64_t> spot_us;
    for (const SpotTime& each : rank.spot_times.unpacked()) {
      if (metric == Metric::wall || each.kind == TimeKind::cpu) spot_us[each.spot] += each.time_us;
    }
    for (const auto& [spot, time_us] : spot_us) visit(rank, spot, time_us);
  };
  for (const RankProfile& rank : profile.ranks) visit_rank(rank);
  visit_rank(profile.launchers);
}

}  // namespace jobwake
