#include "spank_plugin/collector/probes/perf_map_probe.hpp"

namespace jobwake {

void PerfMapProbe::on_samples(std::span<const Sample> samples) {
  for (const Sample& sample : samples) {
    if (const std::shared_ptr<PerfMap>& map = sample.thread->process->perf_map) maps_.insert(map);
  }
}

void PerfMapProbe::record_names(PerfMap& map) {
  for (const PerfMap::Named& named : map.find_names()) recorder_.name_function(named.frame, named.name);
}

void PerfMapProbe::between_rounds(Instant now) {
  // Readings may take one part in this many of the time.
  constexpr int budget = 1000;
  if (maps_.empty() || now < next_reading_) return;
  const Duration cpu_before = read_clock(CLOCK_THREAD_CPUTIME_ID);
  std::erase_if(maps_, [&](const std::shared_ptr<PerfMap>& map) {
    record_names(*map);
    return map.use_count() == 1;
  });
  next_reading_ =
      now + std::max<Duration>(500ms, (read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * budget);
}

void PerfMapProbe::on_end() {
  for (const std::shared_ptr<PerfMap>& map : maps_) record_names(*map);
}

}  // namespace jobwake
