#include "analyzer/account/nameless_code.hpp"

#include <algorithm>

#include "lib/sys/text.hpp"

namespace jobwake {

uint64_t nameless_us(const Profile& profile) {
  uint64_t time_us = 0;
  for (const Spot& spot : profile.spots) {
    if (spot.cpu_us > 0 && spot.location != no_location &&
        profile.function_at(spot.location).name == nameless_code_marker)
      time_us += spot.cpu_us;
  }
  return time_us;
}

bool is_mostly_nameless(const Profile& profile) {
  constexpr double least_share = 0.1;
  const uint64_t time_us = nameless_us(profile);
  return profile.share(time_us) >= least_share && time_us > profile.hottest.cpu_us;
}

std::string_view way_to_names(const Profile& profile) {
  const auto uses = [&](std::string_view file) {
    return std::ranges::any_of(profile.names.functions, [&](const Function& function) {
      return base_name(function.module) == file ||
             base_name(function.module).starts_with(std::string(file) + ".");
    });
  };
  if (uses("libjvm")) return "with java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit";
  if (uses("node") || uses("libnode")) return "with node --perf-basic-prof";
  return "if its compiler writes a map for perf, /tmp/perf-PID.map";
}

}  // namespace jobwake
