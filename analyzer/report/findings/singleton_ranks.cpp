// Ranks that all do the whole work, since MPI has not joined them.

#include <fmt/format.h>

#include "analyzer/account/ending/singletons.hpp"
#include "analyzer/report/findings/checks.hpp"

namespace jobwake {

std::optional<Observation> singleton_ranks(const StepView& step) {
  std::vector<Singleton> singletons;
  for (const RankView& rank : step.ranks) {
    if (rank.profile->singleton) singletons.push_back(*rank.profile->singleton);
  }
  const size_t count = count_repeating(singletons);
  if (count == 0) return std::nullopt;
  return Observation{.summary = fmt::format("{} each ran the whole program alone.", count_of(count, "rank")),
                     .next_step = std::string(advice_to_singletons),
                     .evidence = "Each had the same arguments, and was rank 0 of 1 in MPI_COMM_WORLD.",
                     .stake_us = step.time_us * ratio(count - 1, step.ranks.size())};
}

}  // namespace jobwake
