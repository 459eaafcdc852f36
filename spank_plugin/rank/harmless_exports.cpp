// The exports by which the library keeps out of a program's way. Each ends in a tail call, so that it is in
// no call path, and so that libc sees the same caller and the same stack.

#include <link.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>

#include "spank_plugin/rank/kernel.hpp"
#include "spank_plugin/rank/memory_lock.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/process.hpp"
#include "spank_plugin/rank/seccomp.hpp"
#include "spank_plugin/rank/strings.hpp"

using namespace jobwake::rank;

namespace {

using VisitModule = int(dl_phdr_info*, size_t, void*);
constinit Next<int(VisitModule*, void*)> next_dl_iterate_phdr("dl_iterate_phdr");
constinit Next<int(int)> next_mlockall("mlockall");
constinit Next<int(int), Among::c_library> libc_mlockall("mlockall");
constinit Next<int(int, ...)> next_prctl("prctl");
constinit Next<long(long, long, long, long, long, long, long)> next_syscall("syscall");

/// Libraries pass no filter to learn what the kernel can do.
void before_filter(long filter) {
  const auto* program = reinterpret_cast<const sock_fprog*>(filter);
  if (program && program->filter && program->len > 0) prepare_for_filter(program);
}

[[gnu::noinline]] void before_prctl(int option, long mode, long filter) {
  if (option != PR_SET_SECCOMP) return;
  if (static_cast<int>(mode) == SECCOMP_MODE_STRICT) prepare_for_filter(nullptr);
  if (static_cast<int>(mode) == SECCOMP_MODE_FILTER) before_filter(filter);
}

[[gnu::noinline]] void before_seccomp(int operation, int flags, long filter) {
  if (operation == SECCOMP_SET_MODE_STRICT && flags == 0) prepare_for_filter(nullptr);
  if (operation == SECCOMP_SET_MODE_FILTER) before_filter(filter);
}

bool is_jobwakes(const dl_phdr_info& module) {
  const char* name = module.dlpi_name ? module.dlpi_name : "";
  for (const char* c = name; *c; ++c) name = *c == '/' ? c + 1 : name;
  return after(name, "libjobwake_");
}

/// AddressSanitizer refuses to start unless it is the first library. It asks before our constructor runs.
bool is_address_sanitizer_starting(VisitModule* visit) {
  return !has_joined() && module_exports(reinterpret_cast<void*>(visit), "__asan_init");
}

[[gnu::noinline]] int visit_others_modules(VisitModule* visit, void* data) {
  struct Visitor {
    VisitModule* visit;
    void* data;
  } visitor{visit, data};
  const auto pass_on = [](dl_phdr_info* module, size_t size, void* passed) {
    const auto& theirs = *static_cast<Visitor*>(passed);
    return is_jobwakes(*module) ? 0 : theirs.visit(module, size, theirs.data);
  };
  return next_dl_iterate_phdr.get()(pass_on, &visitor);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int dl_iterate_phdr(VisitModule* visit, void* data) {
  if (is_address_sanitizer_starting(visit)) return visit_others_modules(visit, data);
  return next_dl_iterate_phdr.get()(visit, data);
}

int mlockall(int flags) noexcept {
  // The sanitizers replace it with one that does nothing.
  const bool reaches_the_kernel = next_mlockall.get() == libc_mlockall.get();
  if (reaches_the_kernel && lock_all_but_ours(flags)) return 0;
  return next_mlockall.get()(flags);
}

// These two take any number of arguments, which travel as fixed ones do.
int pass_on_prctl(int option, long a, long b, long c, long d) asm("prctl");
long pass_on_syscall(long number, long a, long b, long c, long d, long e, long f) asm("syscall");

int pass_on_prctl(int option, long a, long b, long c, long d) {
  before_prctl(option, a, b);
  return next_prctl.get()(option, a, b, c, d);
}

long pass_on_syscall(long number, long a, long b, long c, long d, long e, long f) {
  if (number == SYS_prctl) before_prctl(static_cast<int>(a), b, c);
  if (number == SYS_seccomp) before_seccomp(static_cast<int>(a), static_cast<int>(b), c);
  if (number == SYS_mlockall && lock_all_but_ours(static_cast<int>(a))) return 0;
  return next_syscall.get()(number, a, b, c, d, e, f);
}
}
#pragma GCC visibility pop
