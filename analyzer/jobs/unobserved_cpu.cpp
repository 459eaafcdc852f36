#include "analyzer/jobs/unobserved_cpu.hpp"

#include <algorithm>
#include <map>

namespace jobwake {
namespace {

struct Family {
  uint64_t counted_us = 0;
  ThreadTimes times;
  std::vector<Thread*> threads;
};

void account_for(const Family& family) {
  if (family.counted_us <= family.times.running_us || family.times.unobserved_us == 0) return;
  const double share = static_cast<double>(family.counted_us - family.times.running_us) /
                       static_cast<double>(family.times.unobserved_us);
  for (Thread* thread : family.threads) {
    ThreadTimes& times = thread->times;
    const uint64_t cpu_us = share >= 1
                                ? times.unobserved_us
                                : static_cast<uint64_t>(share * static_cast<double>(times.unobserved_us));
    times.running_us += cpu_us;
    times.unobserved_us -= cpu_us;
  }
}

}  // namespace

void account_for_unobserved_cpu(Recording& recording) {
  std::map<uint32_t, Family> by_process;
  for (Thread& thread : recording.threads) {
    by_process[thread.process].times += thread.times;
    by_process[thread.process].threads.push_back(&thread);
  }
  std::map<uint32_t, Family> by_task;
  for (const Process& process : recording.processes) {
    Family& own = by_process[process.id];
    Family& family = by_task[process.task];
    family.counted_us += process.family_cpu_us;
    if (process.has_final_usage) {
      own.counted_us = process.cpu_us;
      account_for(own);
      family.times.running_us += process.cpu_us;
    } else {
      family.times += own.times;
      family.threads.insert(family.threads.end(), own.threads.begin(), own.threads.end());
    }
  }
  for (const auto& [task, family] : by_task) account_for(family);
}

}  // namespace jobwake
