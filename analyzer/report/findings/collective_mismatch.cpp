// Collective calls in which the ranks differ, in a job that has got past them.

#include <fmt/format.h>

#include "analyzer/account/mpi/mismatch_words.hpp"
#include "analyzer/report/findings/checks.hpp"

namespace jobwake {

std::optional<Observation> collective_mismatch(const Profile& profile, const Thresholds& /*thresholds*/) {
  // The diagnosis of a job that died or hung has them.
  if (profile.mismatches.empty() || profile.demise.has_died || profile.demise.hung_us > 0)
    return std::nullopt;
  const Mismatch& first = profile.mismatches.front();
  const size_t more = profile.mismatches.size() - 1;
  return Observation{
      .summary =
          fmt::format("Mismatched collectives, so the results may be wrong: {}. {}",
                      mismatched_call_words(first, profile.names), parties_sentence(first, profile.names)),
      .next_step = mismatch_remedy(first),
      .evidence =
          more == 0 ? "" : fmt::format("jobwake diagnose has {}.", count_of(more, "more such communicator")),
      .location = first.parties.back().call.location.value_or(no_location),
      // It could cost more than all of this job.
      .stake_us = 2 * static_cast<double>(profile.core_us()),
      .cause = differs_in_name(first.differs_in)};
}

}  // namespace jobwake
