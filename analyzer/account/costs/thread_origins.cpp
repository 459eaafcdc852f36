#include "analyzer/account/costs/thread_origins.hpp"

#include "lib/frames/thread_makers.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

struct ThreadStart {
  std::string_view module;  ///< Of what the thread was started to run; empty if the path shows none.
  bool by_openmp = false;

  auto operator<=>(const ThreadStart&) const = default;
};

bool may_start_threads(const Function& function) {
  if (function.maker != Maker::library) return function.maker != Maker::none;
  return std::ranges::any_of(thread_makers, [&](const ThreadMaker& maker) {
    return !maker.module.empty() && function.module.find(maker.module) != std::string::npos;
  });
}

/// A worker of OpenMP has its path under the call that opened its region.
ThreadStart start_of(const CallTree& tree, uint32_t node) {
  ThreadStart start;
  for (; node != root_node; node = tree.traits(node).parent) {
    const Function& function = tree.function_of(node);
    if (function.role == FrameRole::openmp) {
      start.by_openmp = true;
      break;
    }
    if (may_start_threads(function)) start.module = function.module;
  }
  return start;
}

ThreadStart usual_start_of(const PathAmounts& samples, std::span<const uint32_t> spots,
                           const CallTree& tree) {
  std::map<ThreadStart, uint64_t> counts;
  for (size_t i = 0; i < samples.size(); ++i)
    counts[start_of(tree, tree.spots()[spots[samples.paths[i]]].node)] += samples.amounts[i];
  const auto most = std::ranges::max_element(
      counts, {}, [](const auto& each) { return std::pair(!each.first.module.empty(), each.second); });
  return most == counts.end() ? ThreadStart() : most->first;
}

ThreadOrigin origin_of(const ThreadStart& start, const Process& process) {
  const auto* maker = std::ranges::find_if(thread_makers, [&](const ThreadMaker& each) {
    return start.module.find(each.module) != std::string::npos && (start.by_openmp || !each.is_for_openmp);
  });
  if (maker == std::end(thread_makers))
    return {ThreadOrigin::Kind::own_code, std::string(base_name(start.module))};
  ThreadOrigin origin{.kind = ThreadOrigin::Kind::library,
                      .name = std::string(maker->name),
                      .has_known_variables = process.thread_variables.has_value()};
  const std::string variables = process.thread_variables.value_or("");
  for (const std::string_view name : maker->variables) {
    if (name.empty() || origin.value) break;
    origin.variable = name;
    origin.value = parse_number<uint32_t>(field_text(variables, origin.variable + "="));
  }
  return origin;
}

}  // namespace

void add_thread_origins(const RankMembers& members, const RankProfile& rank, const Recording& recording,
                        std::span<const uint32_t> spots, const CallTree& tree,
                        std::map<ThreadOrigin, double>& times_us) {
  if (rank.times.waiting_us * 100 < rank.times.running_us) return;
  bool has_busy_process = false;
  for (const Thread* thread : members.threads) {
    const uint64_t wanted_us = thread->times.running_us + thread->times.waiting_us;
    const ThreadWeights* weights = weights_of(recording, *thread);
    const bool is_busy = weights && wanted_us * 20 >= rank.wall_us;
    if (!is_busy || (thread->main && !std::exchange(has_busy_process, true))) continue;
    const Process& process = **std::ranges::lower_bound(members.processes, thread->process, {}, &Process::id);
    const ThreadOrigin origin =
        thread->main ? ThreadOrigin{ThreadOrigin::Kind::processes, std::string(base_name(process.program))}
                     : origin_of(usual_start_of(weights->samples, spots, tree), process);
    times_us[origin] += static_cast<double>(wanted_us);
  }
}

}  // namespace jobwake
