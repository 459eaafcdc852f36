// One step of a profile, as the checks see it: only the ranks of one step can be compared with each other.
#pragma once

#include <functional>
#include <map>

#include "analyzer/account/profile.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/symbols/names.hpp"
#include "config/settings.hpp"

namespace jobwake {

/// A rank's times, in microseconds.
struct RankView {
  const RankProfile* profile = nullptr;
  double time_us = 0;  ///< Its rank time.
  double width = 1;    ///< The threads that it had, on average.
  double work_us = 0;  ///< The wall time in which it was neither in MPI nor without a CPU.

  double time_in(Activity activity) const { return static_cast<double>(profile->time_in(activity)); }
};

using Ranks = std::vector<const RankView*>;

struct StepView {
  const Profile& profile;
  const Thresholds& thresholds;
  std::string name;
  std::vector<RankView> ranks;
  double wall_us = 0;  ///< Of its longest rank.
  double time_us = 0;  ///< The rank time of all.
  double width = 0;

  double time_in(Activity activity) const;
  /// Empty if its calls of MPI were not recorded.
  const StepInMpi& in_mpi() const;
  const StepCosts& costs() const;
  const HoldupTimes& holdup(Holdup kind) const;
  /// Those of the step on the first rank's node, for each of the ranks there.
  uint32_t cpus_per_rank() const;
  Ranks all() const;
  std::map<std::string, Ranks> by_node() const;
  double mean_work_us() const;
  /// By how much sampling alone could put one rank's work above the mean.
  double noise_us() const;
  /// Those nearer to the most work than to the mean.
  Ranks late_ranks() const;

  /// The mean time per rank of each node that is `wanted`.
  Times node_times(const Ranks& chosen, const std::function<bool(const CallNode&)>& wanted) const;
  /// The same for one activity, by the program's own lines.
  Times line_times(const Ranks& chosen, Activity activity) const;
  /// A function without a name is given by its program or library.
  std::string words_at(uint32_t location) const;
};

std::vector<StepView> view_steps(const Profile& profile, const Thresholds& thresholds);

inline bool reaches(double part, double whole, uint32_t percent) {
  return part > 0 && part * 100 >= whole * percent;
}
inline std::string share_text(double part, double whole) {
  return percent_text(part / std::max(whole, 1.0), 0);
}

/// As in "rank 3" and "ranks 0-2,7", cut short if there are many.
std::string rank_words(const Ranks& ranks);

}  // namespace jobwake
