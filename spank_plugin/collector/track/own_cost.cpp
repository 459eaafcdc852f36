#include "spank_plugin/collector/track/own_cost.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include "lib/sys/text.hpp"
#include "spank_plugin/collector/track/proc_files.hpp"

namespace jobwake {
namespace {

uint64_t anonymous_bytes(std::string_view status) { return field_number(status, "RssAnon:") * 1024; }

}  // namespace

Duration children_cpu_time() {
  rusage usage{};
  ::getrusage(RUSAGE_CHILDREN, &usage);
  return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1s +
         (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1us;
}

void OwnCost::measure(Progress& progress) {
  progress.collector_cpu_us = to_us(read_clock(CLOCK_PROCESS_CPUTIME_ID) + children_cpu_time());
  // getrusage would count the launcher, which this process was a copy of before its exec.
  const std::string_view status = read_status(::getpid(), ::getpid());
  progress.collector_peak_rss_bytes = field_number(status, "VmHWM:") * 1024;
  memory_bytes_ = anonymous_bytes(status);
}

void OwnCost::measure_memory() { memory_bytes_ = anonymous_bytes(read_status(::getpid(), ::getpid())); }

}  // namespace jobwake
