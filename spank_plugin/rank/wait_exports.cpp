// The exports by which the library learns what a child has used, up to its last moment. Each of these calls
// is the system call wait4, which tells that on request, so the library adds no call of its own.

#include <sys/resource.h>
#include <sys/wait.h>

#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/process.hpp"
#include "spank_plugin/rank/threads.hpp"

using namespace jobwake;
using namespace jobwake::rank;

namespace {

constinit Next<pid_t(int*)> next_wait("wait");
constinit Next<pid_t(pid_t, int*, int)> next_waitpid("waitpid");
constinit Next<pid_t(pid_t, int*, int, rusage*)> next_wait4("wait4");
constinit Next<void(), Among::c_library> first_in_glibc_2_32("sigdescr_np");

uint64_t microseconds_of(const timeval& time) { return time.tv_sec * 1'000'000ULL + time.tv_usec; }

void post_reaped(pid_t child, int status, const rusage& usage) {
  board::Board* shared = watching_family();
  if (!shared || !(WIFEXITED(status) || WIFSIGNALED(status))) return;
  const uint32_t place = shared->reaped_places.take(board::max_reaped);
  if (place == board::max_reaped) return;
  board::Reaped& reaped = shared->reaped[place];
  reaped.pid = child;
  reaped.wait_status = status;
  reaped.cpu_us = microseconds_of(usage.ru_utime) + microseconds_of(usage.ru_stime);
  reaped.peak_rss_kib = usage.ru_maxrss;
  reaped.read_blocks = usage.ru_inblock;
  reaped.written_blocks = usage.ru_oublock;
  shared->reaped_places.fills[place] = board::Fill::full;
}

pid_t wait_and_post(pid_t wanted, int* status, int options, rusage* usage) {
  int own_status = 0;
  rusage own_usage;
  if (!status) status = &own_status;
  if (!usage) usage = &own_usage;
  const pid_t child = next_wait4.get()(wanted, status, options, usage);
  if (child > 0) post_reaped(child, *status, *usage);
  return child;
}

/// In musl and in older releases of glibc, a thread can be cancelled in waitpid but not in wait4.
bool may_use_wait4() { return watching_family() && (!has_started_threads() || first_in_glibc_2_32.get()); }

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

pid_t wait(int* status) {
  return may_use_wait4() ? wait_and_post(-1, status, 0, nullptr) : next_wait.get()(status);
}

pid_t waitpid(pid_t wanted, int* status, int options) {
  return may_use_wait4() ? wait_and_post(wanted, status, options, nullptr)
                         : next_waitpid.get()(wanted, status, options);
}

pid_t wait3(int* status, int options, rusage* usage) noexcept {
  return wait_and_post(-1, status, options, usage);
}

pid_t wait4(pid_t wanted, int* status, int options, rusage* usage) noexcept {
  return wait_and_post(wanted, status, options, usage);
}
}
#pragma GCC visibility pop
