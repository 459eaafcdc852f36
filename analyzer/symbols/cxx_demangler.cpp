#include "analyzer/symbols/cxx_demangler.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <ctime>
#include <map>

/// What __cxa_demangle is built on. It allocates nothing and takes no lock, so a jump may leave it anywhere.
extern "C" int demangle_in_pieces(const char* symbol, void (*take)(const char*, size_t, void*),
                                  void* context) __asm__("__gcclibcxx_demangle_callback");

namespace jobwake {
namespace {

constexpr size_t max_demangled_bytes = 65536;
/// A name of that size takes less than a millisecond.
constexpr long max_demangling_ns = 50'000'000;

struct Demangling {
  sigjmp_buf way_out;
  volatile sig_atomic_t is_under_way = 0;
  size_t size = 0;
  char text[max_demangled_bytes];
};
thread_local Demangling demangling;

void give_up_demangling(int /*signal*/) {
  if (demangling.is_under_way) ::siglongjmp(demangling.way_out, 1);
}

void take_piece(const char* piece, size_t size, void* /*context*/) {
  const size_t room = max_demangled_bytes - demangling.size;
  demangling.size += std::string_view(piece, size).copy(demangling.text + demangling.size, room);
  if (size > room) give_up_demangling(0);
}

/// Interrupts this thread once it has used too much CPU time.
class DemanglingAlarm {
 public:
  DemanglingAlarm() {
    [[maybe_unused]] static const bool has_handler = install_handler();
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGVTALRM;
    event._sigev_un._tid = static_cast<pid_t>(::syscall(SYS_gettid));
    exists_ = ::timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) == 0;
    const itimerspec limit{.it_value = {.tv_nsec = max_demangling_ns}};
    if (exists_) ::timer_settime(timer_, 0, &limit, nullptr);
  }
  DemanglingAlarm(const DemanglingAlarm&) = delete;
  ~DemanglingAlarm() {
    if (exists_) ::timer_delete(timer_);
  }

 private:
  static bool install_handler() {
    struct sigaction action {};
    action.sa_handler = give_up_demangling;
    // The jump out of the handler does not restore the mask.
    action.sa_flags = SA_NODEFER | SA_RESTART;
    return ::sigaction(SIGVTALRM, &action, nullptr) == 0;
  }

  timer_t timer_{};
  bool exists_ = false;
};

enum class Demangled { whole, in_part, not_at_all };

Demangled run_demangler(const char* symbol) {
  demangling.size = 0;
  if (sigsetjmp(demangling.way_out, 0) != 0) {
    demangling.is_under_way = 0;
    return Demangled::in_part;
  }
  demangling.is_under_way = 1;
  const int status = demangle_in_pieces(symbol, take_piece, nullptr);
  demangling.is_under_way = 0;
  return status == 0 ? Demangled::whole : Demangled::not_at_all;
}

}  // namespace

std::optional<CxxName> demangle_cxx(const std::string& symbol) {
  // A function has many sites, and each would wait for the alarm again.
  thread_local std::map<std::string, CxxName> too_slow;
  if (const auto known = too_slow.find(symbol); known != too_slow.end()) return known->second;

  const DemanglingAlarm alarm;
  const Demangled outcome = run_demangler(symbol.c_str());
  if (outcome == Demangled::not_at_all) return std::nullopt;
  CxxName name{std::string(demangling.text, demangling.size), outcome == Demangled::whole};
  if (!name.is_whole && name.text.size() < max_demangled_bytes) too_slow.emplace(symbol, name);
  return name;
}

}  // namespace jobwake
