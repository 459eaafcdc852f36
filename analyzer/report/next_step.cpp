#include "analyzer/report/next_step.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "analyzer/account/nameless_code.hpp"
#include "analyzer/account/programs.hpp"
#include "analyzer/account/sentences.hpp"
#include "analyzer/account/wording.hpp"
#include "analyzer/symbols/names.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

std::string gpu_next_step(const GpuProfile& gpu) {
  if (!gpu.traced)
    return "The host waits in CUDA calls; to see for which kernels, run with --profile-calls=gpu.";
  const auto longest_ns = [](const std::vector<GpuOperation>& all) {
    return all.empty() ? 0 : all.front().amounts.time_ns;
  };
  if (longest_ns(gpu.copies) > longest_ns(gpu.kernels) || gpu.kernels.empty())
    return "The host waits in CUDA calls; start with the GPU copies below.";
  return printable("The host waits in CUDA calls; start with the kernel " +
                   short_kernel_name(gpu.kernels.front().name) + ".");
}

/// Ranks that sleep beside it, as a manager does, wait for it.
bool computes_throughout(const RankProfile& rank) {
  return rank.time_in(Activity::compute) + rank.time_in(Activity::cpu_wait) > rank.time_us() / 3 * 2;
}

}  // namespace

std::string next_step_for(const Profile& profile, const std::vector<Finding>& findings) {
  if (profile.ranks.empty()) return "See under Coverage why no rank was recorded.";
  if (!findings.empty() && findings.front().stake != Stake::request)
    return printable(findings.front().next_step);
  if (is_mostly_nameless(profile))
    return fmt::format("Run it again to see its functions. They get names {}.", way_to_names(profile));
  if (const ProgramUse* stage = slowest_stage(profile.programs);
      stage && has_hot_function(profile) && profile.function_at(profile.hottest.location).is_unnamed())
    return printable(
        fmt::format("To speed it up, start with {}, for which the pipeline waits.", stage->name));
  if (const ProgramUse* program = program_instead_of_function(profile))
    return printable(fmt::format("To speed it up, start with {}.", program->name));
  if (longest_activities(profile).front() == Activity::cuda) return gpu_next_step(profile.gpu);
  const bool blocks_most =
      !profile.blocking_places.empty() && !std::ranges::any_of(profile.ranks, computes_throughout) &&
      (!has_hot_function(profile) || profile.blocking_places.front().time_us > profile.hottest.cpu_us);
  if (blocks_most) {
    const BlockingPlace& place = profile.blocking_places.front();
    return printable(fmt::format("Look at what {} waits for in {}.",
                                 function_and_line(profile.names, place.location), place.wait.words()));
  }
  const bool hottest_is_mpi =
      has_hot_function(profile) &&
      activity_within(Activity::compute, profile.function_at(profile.hottest.location).role) == Activity::mpi;
  if (hottest_is_mpi || longest_activities(profile).front() == Activity::mpi) {
    return fmt::format("Compare min and max in the call tree: ranks wait {} for those that compute longest.",
                       words_for(Activity::mpi, profile).phrase);
  }
  if (!has_hot_function(profile)) return "Follow the call tree to where the time spreads out.";
  const uint32_t hottest = profile.hottest.location;
  return printable(
      fmt::format("To speed it up, start with {}{}.", function_and_line(profile.names, hottest),
                  line_text(profile.names, hottest).empty() ? "; build with -g to see its lines" : ""));
}

}  // namespace jobwake
