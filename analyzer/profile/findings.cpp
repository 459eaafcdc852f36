#include "analyzer/profile/findings.hpp"

#include <fmt/format.h>

namespace jobwake {
namespace {

std::optional<Finding> too_short(const Profile& profile) {
  constexpr uint64_t enough_samples = 50;
  constexpr double enough_seconds = 1;
  const bool mostly_running = profile.share(profile.cpu_us) > 0.5;
  const bool brief = profile.nodes[root_node].total_us.mean < enough_seconds * 1e6;
  if (profile.ranks.empty() || profile.coverage.samples >= enough_samples || !(mostly_running || brief))
    return std::nullopt;
  return Finding{"too_short",
                 fmt::format("Too short to tell where the time goes: {} of the {} samples needed.",
                             profile.coverage.samples, enough_samples),
                 "Run for longer, or sample more often with hz=1000."};
}

std::optional<Finding> waiting_for_cpu(const Profile& profile) {
  constexpr double notable_share = 0.2;
  const double share = profile.share(profile.time_in(Activity::cpu_wait).total);
  if (share < notable_share || too_short(profile)) return std::nullopt;
  return Finding{
      "waiting_for_cpu",
      fmt::format("Threads were ready to run but had no CPU for {:.0f}% of the time.", share * 100),
      "Use fewer ranks or threads per node, ask for more CPUs, or check the binding."};
}

}  // namespace

std::vector<Finding> find_findings(const Profile& profile) {
  std::vector<Finding> findings;
  add_gpu_findings(profile, findings);
  for (const auto check : {too_short, waiting_for_cpu}) {
    if (auto finding = check(profile)) findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace jobwake
