#include "spank_plugin/collector/track/family_clocks.hpp"

namespace jobwake {

void FamilyClocks::read(Recorder& recorder) {
  for (auto& [task, family] : families_) {
    if (!family.counter || !family.has_ended_threads) continue;
    int64_t counted_ns = 0;
    if (::read(family.counter.get(), &counted_ns, sizeof counted_ns) != sizeof counted_ns) continue;
    const Duration counted(counted_ns);
    family.uncounted = std::max(family.uncounted, family.clocked - counted);
    recorder.change_process(family.process).family_cpu_us = to_us(counted + family.uncounted);
  }
}

}  // namespace jobwake
