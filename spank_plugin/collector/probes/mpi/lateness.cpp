#include "spank_plugin/collector/probes/mpi/lateness.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace jobwake {
namespace {

double late_share_of(const board::MpiSite& site) {
  return std::min(1.0, static_cast<double>(site.late_count) / std::max(1.0, static_cast<double>(site.count)));
}

}  // namespace

double Lateness::weight_at(uint64_t ticks, const board::MpiLog& log) {
  const uint64_t count = log.stretch_count;
  const auto numbers = std::views::iota(count - std::min<uint64_t>(count, board::recent_stretches), count);
  const auto stretch_at = [&](uint64_t number) { return log.stretches[number % board::recent_stretches]; };
  const auto found =
      std::ranges::partition_point(numbers, [&](uint64_t number) { return stretch_at(number).end < ticks; });
  if (found == numbers.end()) return 0;
  const board::Stretch stretch = stretch_at(*found);
  if (stretch.start > ticks || stretch.site >= log.sites.size()) return 0;
  return (stretch.was_late ? 1 : 0) - late_share_of(log.sites[stretch.site]);
}

void Lateness::add(const std::vector<Work>& work, const board::MpiLog& log, const TickClock& clock) {
  if (const uint64_t start = log.stretch_start; start != open_start_) {
    const double weight = weight_at(std::exchange(open_start_, start), log);
    for (const auto& [path, length_us] : std::exchange(open_us_, {}))
      extra_us_[path] += weight * static_cast<double>(length_us);
  }
  for (const Work& each : work) {
    const uint64_t ticks = clock.ticks_at(each.time);
    if (ticks >= open_start_) {
      open_us_[each.path] += each.length_us;
    } else {
      extra_us_[each.path] += weight_at(ticks, log) * static_cast<double>(each.length_us);
    }
  }
}

void Lateness::write(MpiProcess& record) const {
  constexpr size_t most_paths = 128;
  std::vector<std::pair<uint32_t, double>> paths(extra_us_.begin(), extra_us_.end());
  std::ranges::sort(paths, std::greater(), [](const auto& each) { return std::abs(each.second); });
  paths.resize(std::min(paths.size(), most_paths));
  std::ranges::sort(paths);
  for (const auto& [path, time_us] : paths) {
    if (std::abs(time_us) >= 1)
      (time_us > 0 ? record.more_when_late_us : record.less_when_late_us)
          .add(path, static_cast<uint64_t>(std::abs(time_us)));
  }
}

uint64_t extra_work_ticks(const board::MpiLog& log) {
  constexpr double most = 1e18;
  double sum = 0;
  for (uint32_t place = 0; place < log.sites.size(); ++place) {
    const board::MpiSite& site = log.sites[place];
    sum += std::max(0.0, static_cast<double>(site.late_work_ticks) -
                             late_share_of(site) * static_cast<double>(site.work_ticks));
  }
  return static_cast<uint64_t>(std::min(sum, most));
}

}  // namespace jobwake
