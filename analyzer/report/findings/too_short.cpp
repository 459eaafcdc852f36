// A profile with too few samples to rest a finding on.

#include <fmt/format.h>

#include "analyzer/account/sentences.hpp"
#include "analyzer/report/findings/checks.hpp"

namespace jobwake {

std::optional<Observation> too_short(const Profile& profile, const Thresholds& thresholds) {
  const bool mostly_running = profile.share(profile.cpu_us) > 0.5;
  const bool brief = profile.nodes[root_node].total_us.mean < shortest_step_us;
  if (profile.ranks.empty() || profile.coverage.samples >= thresholds.min_samples ||
      !(mostly_running || brief))
    return std::nullopt;
  if (const ProgramUse* program = unsampled_program(profile)) {
    return Observation{"Its processes are too short to be sampled, so their time is known only by program.",
                       fmt::format("Start with {}, or give each of its runs more to do.", program->name)};
  }
  return Observation{fmt::format("Too short to tell where the time goes: {} of the {} samples needed.",
                                 profile.coverage.samples, thresholds.min_samples),
                     "Run for longer, or sample more often with hz=1000."};
}

}  // namespace jobwake
