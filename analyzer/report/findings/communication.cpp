// Communication that holds up all ranks alike.

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/account/own_code.hpp"
#include "analyzer/account/wording.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/report/findings/checks.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "lib/frames/mpi_calls.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

std::string call_name(const Function& function) {
  return function.call.empty() ? short_function_name(function.name) : std::string(function.call);
}

std::string communication_advice(const Function& function, const std::string& place) {
  if (function.meanings.has(Meaning::implicit))
    return "Give each rank larger batches, add up gradients over several steps under no_sync(), or run on "
           "fewer ranks.";
  const std::string call = call_name(function);
  const MpiCall kind = call_kind_of(function);
  if (kind == MpiCall::barrier) return fmt::format("Remove the barrier in {}, or pass it less often.", place);
  if (kind == MpiCall::collective)
    return fmt::format("Combine the {} calls in {} into fewer, or run on fewer ranks.", call, place);
  return fmt::format("Send fewer and larger messages in {}, overlap them with work, or run on fewer ranks.",
                     place);
}

/// Says whether the messages are many and small or few and large, if most of the time goes to one kind.
void add_sizes(const StepView& step, const std::string& place, Observation& seen) {
  constexpr uint32_t most_percent = 60;
  const StepInMpi& calls = step.in_mpi();
  const auto describe = [&](const char* kind, uint64_t count, uint64_t bytes) {
    return fmt::format(" The messages are {}: {} for each rank, of {} on average.", kind,
                       count_text(count / step.ranks.size()), bytes_text(ratio(bytes, count)));
  };
  if (reaches(calls.small_us, calls.transfer_us, most_percent)) {
    seen.cause = "small_messages";
    seen.summary += describe("many and small", calls.small_count, calls.small_bytes);
  } else if (reaches(calls.large_us, calls.transfer_us, most_percent)) {
    seen.cause = "large_messages";
    seen.summary += describe("large", calls.large_count, calls.large_bytes);
    seen.next_step = fmt::format("Move less data in {}, overlap it with work, or run on fewer nodes.", place);
  }
}

}  // namespace

std::optional<Observation> communication_bound(const StepView& step) {
  constexpr size_t most_named = 3;
  const Profile& profile = step.profile;
  // These wait for no one, so their time in MPI is not that of an imbalance.
  const Ranks busiest = step.late_ranks();
  double mpi_us = 0;
  for (const RankView* rank : busiest)
    mpi_us += rank->profile->communication_us() / static_cast<double>(busiest.size());
  std::map<std::pair<std::string, uint32_t>, double> by_site;
  std::map<std::string, const Function*> functions;
  for (const auto& [node, time_us] :
       step.node_times(busiest, [](const CallNode& each) { return each.activity == Activity::mpi; })) {
    const Function& function = profile.function_at(profile.nodes[node].location);
    if (function.meanings.is_of_a_service()) continue;
    const std::string call = call_name(function);
    functions[call] = &function;
    if (call_kind_of(function) == MpiCall::start_or_end) {
      mpi_us -= time_us;
    } else {
      by_site[{call, program_line_above(profile, profile.nodes[node])}] += time_us;
    }
  }
  mpi_us -= step.in_mpi().moving_part_of(mpi_us);
  if (by_site.empty() || !reaches(mpi_us, step.wall_us, step.thresholds.communication_percent))
    return std::nullopt;
  std::vector<std::pair<std::pair<std::string, uint32_t>, double>> sites(by_site.begin(), by_site.end());
  std::ranges::stable_sort(sites, [](const auto& a, const auto& b) { return a.second > b.second; });
  std::vector<std::string> shares;
  for (const auto& [site, time_us] : sites) {
    if (shares.empty() || (shares.size() < most_named && reaches(time_us, step.wall_us, 1)))
      shares.push_back(fmt::format("{} in {} from {}", share_text(time_us, step.wall_us), site.first,
                                   step.words_at(site.second)));
  }
  const auto& [call, line] = sites.front().first;
  Observation seen{
      fmt::format(
          "Communication-bound: even the busiest ranks spend {} of the time {}, longest in {} from {}.",
          share_text(mpi_us, step.wall_us), words_for(Activity::mpi, profile).phrase, call,
          step.words_at(line)),
      communication_advice(*functions.at(call), step.words_at(line)),
      fmt::format("The time of {}: {}.", rank_words(busiest), join(shares, "; ")), line, mpi_us * step.width};
  add_sizes(step, step.words_at(line), seen);
  return seen;
}

}  // namespace jobwake
