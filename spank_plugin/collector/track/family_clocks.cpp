#include "spank_plugin/collector/track/family_clocks.hpp"

namespace jobwake {

void FamilyClocks::read(Recorder& recorder) const {
  for (const auto& [task, family] : families_) {
    if (!family.counter || !family.has_ended_threads) continue;
    uint64_t time_ns = 0;
    if (::read(family.counter.get(), &time_ns, sizeof time_ns) == sizeof time_ns)
      recorder.change_process(family.process).family_cpu_us = time_ns / 1000;
  }
}

}  // namespace jobwake
