#include "config/policy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/pattern.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

bool matches_any(const std::vector<std::string>& patterns, std::string_view name) {
  const std::string text(name);
  return std::ranges::any_of(patterns,
                             [&](const std::string& each) { return matches(each.c_str(), text.c_str()); });
}

Decision decide(const std::optional<Options>& options, Settings site, const StepFacts& step) {
  const Policy policy = site.policy;
  const bool by_default =
      matches_any(policy.partitions, step.partition) || matches_any(policy.accounts, step.account);
  if (options ? options->off : !by_default) return {};
  if (!policy.enabled) return {.remark = "not profiled: the site has turned profiling off"};
  if (const std::string_view name = base_name(step.program); matches_any(site.programs_left_alone, name)) {
    return {.remark = fmt::format("not profiled: the site leaves {} alone", name)};
  }
  Decision decision{options ? options->applied_to(std::move(site)) : std::move(site)};
  const OnHang usual = policy.on_hang.value_or(options ? OnHang::warn : OnHang::off);
  decision.settings->on_hang_is_policy = !options || !options->on_hang;
  decision.settings->on_hang = options ? options->on_hang.value_or(usual) : usual;
  uint32_t& hz = decision.settings->hz;
  if (!options) hz = policy.hz;
  if (options && options->hz > policy.highest_hz)
    decision.remark = fmt::format("sampling at {} Hz, the site's highest rate", policy.highest_hz);
  hz = std::min(hz, policy.highest_hz);
  return decision;
}

}  // namespace jobwake
