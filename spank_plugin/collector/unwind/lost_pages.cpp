#include "spank_plugin/collector/unwind/lost_pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>

namespace jobwake {
namespace {

std::atomic<uintptr_t> lowest_lost = UINTPTR_MAX;
std::atomic<uintptr_t> highest_lost = 0;

void note_lost(uintptr_t page) {
  uintptr_t lowest = lowest_lost;
  while (page < lowest && !lowest_lost.compare_exchange_weak(lowest, page)) continue;
  uintptr_t highest = highest_lost;
  while (page > highest && !highest_lost.compare_exchange_weak(highest, page)) continue;
}

void replace_lost_page(int number, siginfo_t* fault, void* /*context*/) {
  if (fault->si_code == BUS_ADRERR) {
    const auto page_bytes = static_cast<size_t>(::getpagesize());
    char* page =
        static_cast<char*>(fault->si_addr) - reinterpret_cast<uintptr_t>(fault->si_addr) % page_bytes;
    note_lost(reinterpret_cast<uintptr_t>(page));
    if (::mmap(page, page_bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
      return;
  }
  ::signal(number, SIG_DFL);
  ::raise(number);
}

}  // namespace

void read_lost_pages_as_zeros() {
  struct sigaction action {};
  action.sa_sigaction = replace_lost_page;
  action.sa_flags = SA_SIGINFO;
  ::sigaction(SIGBUS, &action, nullptr);
  // The launcher's mask is inherited, and a fault whose signal is blocked is fatal.
  sigset_t only{};
  sigaddset(&only, SIGBUS);
  ::pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
}

bool may_have_lost_pages(std::string_view bytes) {
  const auto start = reinterpret_cast<uintptr_t>(bytes.data());
  return start <= highest_lost && lowest_lost < start + bytes.size();
}

}  // namespace jobwake
