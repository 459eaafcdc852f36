// The ranks of a profile, step by step.
#pragma once

#include <algorithm>
#include <span>

#include "analyzer/account/profile.hpp"

namespace jobwake {

/// Calls `visit` with the ranks of each step.
void for_each_step(auto& profile, const auto& visit) {
  for (std::span rest(profile.ranks); !rest.empty();) {
    const auto other = std::ranges::find_if(rest, [&](const RankProfile& rank) {
      return rank.step != rest.front().step ||
             (rank.job != rest.front().job && rank.step_name() != rest.front().step_name());
    });
    const auto size = static_cast<size_t>(other - rest.begin());
    visit(rest.first(size));
    rest = rest.subspan(size);
  }
}

/// A collective on a GPU holds up no CPU until that waits for the GPU, as it also does for its own kernels.
/// If one rank hardly waits for its GPU, the others' longer waits are for that rank.
inline void find_gpu_waits_for_ranks(std::span<RankProfile> step) {
  if (!std::ranges::all_of(step, &RankProfile::has_gpu_collectives)) return;
  const auto [least, most] = std::ranges::minmax_element(step, {}, &RankProfile::gpu_wait_us);
  if (least->gpu_wait_us * 2 > most->gpu_wait_us) return;
  for (RankProfile& rank : step) rank.gpu_wait_for_ranks_us = rank.gpu_wait_us - least->gpu_wait_us;
}

}  // namespace jobwake
