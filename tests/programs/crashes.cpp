// Dies, or seems to, in the way that its first argument names; with a second, in a thread of its own. The
// line that a diagnosis must name has the way's name in a comment.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#define WAY extern "C" __attribute__((noinline, noipa)) void

namespace {
volatile int zero;
volatile int sink;
int* volatile nowhere;
void (*volatile no_function)();
sigjmp_buf recovery;

void handle(int number, void (*handler)(int), int flags = 0) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(number, &action, nullptr);
}
/// Keeps the call before it from becoming a jump.
void go_on() { sink = 1; }
void say(const std::string& text) { sink = static_cast<int>(write(2, text.data(), text.size())); }
}  // namespace

WAY segv() { nowhere[2] = 1; }  // segv
WAY bus() {
  const int empty = memfd_create("empty", 0);
  sink = *static_cast<volatile int*>(mmap(nullptr, 4096, PROT_READ, MAP_SHARED, empty, 0));  // bus
}
WAY fpe() { sink = sink / zero; }                          // fpe
WAY ill() { __builtin_trap(); }                            // ill
WAY aborts() { std::abort(); }                             // aborts
WAY throws() { throw std::out_of_range("no such cell"); }  // throws
WAY bad_pointer() {
  no_function();  // bad_pointer
  go_on();
}
WAY descend(int level) {
  if (level != zero) descend(level + 1);
  sink = level;
}
WAY overflow() {
  descend(1);  // overflow
  go_on();
}
WAY exits() { std::exit(4); }      // exits
WAY exits_at_once() { _exit(5); }  // exits_at_once

WAY handler_raises() {
  handle(SIGSEGV, [](int number) {
    say("own handler\n");
    signal(number, SIG_DFL);
    raise(number);
  });
  segv();
  go_on();
}
WAY handler_returns() {
  handle(
      SIGSEGV, [](int) { say("own handler\n"); }, SA_RESETHAND);
  segv();
  go_on();
}
WAY handler_exits() {
  handle(SIGSEGV, [](int) {
    say("own handler\n");
    _exit(174);
  });
  segv();
  go_on();
}
WAY handler_aborts() {
  handle(SIGSEGV, [](int) {
    say("own handler\n");
    std::abort();
  });
  segv();
  go_on();
}
WAY abort_handler_returns() {
  handle(SIGABRT, [](int) { say("own handler\n"); });
  aborts();
  go_on();
}
/// The kernel cannot start this handler.
WAY handler_without_stack() {
  handle(SIGSEGV, [](int) { say("own handler\n"); });
  overflow();
  go_on();
}
WAY recovers_then_exits() {
  handle(SIGSEGV, [](int) { siglongjmp(recovery, 1); });
  if (sigsetjmp(recovery, 1) == 0) segv();
  exits();
  go_on();
}

/// Prints what a program can see of its own handler, which makes a page writable and goes on.
WAY inspects() {
  static char* page;
  static char* caller_frame;
  struct sigaction before {};
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  sigaddset(&action.sa_mask, SIGUSR1);
  action.sa_sigaction = [](int, siginfo_t* info, void* context) {
    // More than an alternate stack has.
    volatile char room[1 << 20];
    room[0] = 0;
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, nullptr, &blocked);
    std::printf("address %d, own stack %d, mask %d%d\n", info->si_addr == page,
                static_cast<size_t>(caller_frame - room) < 2 << 20, sigismember(&blocked, SIGUSR1),
                sigismember(&blocked, SIGSEGV));
    static_cast<ucontext_t*>(context)->uc_mcontext.fpregs->_xmm[9].element[0] += 1;
    mprotect(page, 1, PROT_READ | PROT_WRITE);
  };
  sigaction(SIGSEGV, &action, &before);
  std::printf("was default %d, flags %x\n", before.sa_handler == SIG_DFL, before.sa_flags);
  if (vfork() == 0) {  // NOLINT: as Python's subprocess does
    signal(SIGSEGV, SIG_DFL);
    _exit(1);
  }
  wait(nullptr);
  sigaction(SIGSEGV, nullptr, &before);
  std::printf("is own %d, flags %x\n", before.sa_sigaction == action.sa_sigaction, before.sa_flags);
  page = static_cast<char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  caller_frame = static_cast<char*>(__builtin_frame_address(0));
  int value = 41;
  asm volatile("movd %0, %%xmm9; movb $1, (%1); movd %%xmm9, %0"
               : "+r"(value)
               : "r"(page)
               : "xmm9", "memory");
  std::printf("went on with %d\n", value);
}

WAY all_threads_crash() {
  std::vector<std::thread> threads(8);
  for (std::thread& thread : threads)
    thread = std::thread([] {
      usleep(50000);
      segv();
    });
  for (std::thread& thread : threads) thread.join();
}

WAY deadlocks() {
  static std::mutex mutex;
  mutex.lock();
  std::thread([] {
    mutex.lock();  // deadlocks
    go_on();
  }).join();
  sink = 1;
}

WAY works_then_crashes() {
  while (clock() < CLOCKS_PER_SEC / 2) {
    for (int i = 0; i < 1000000; i++) sink = i;
  }
  segv();
  go_on();
}

int main(int argc, char** argv) {
#define NAMED(name) \
  { #name, name }
  const std::map<std::string, void (*)()> ways{NAMED(segv),
                                               NAMED(bus),
                                               NAMED(fpe),
                                               NAMED(ill),
                                               NAMED(aborts),
                                               NAMED(throws),
                                               NAMED(bad_pointer),
                                               NAMED(overflow),
                                               NAMED(exits),
                                               NAMED(exits_at_once),
                                               NAMED(handler_raises),
                                               NAMED(handler_returns),
                                               NAMED(handler_exits),
                                               NAMED(handler_aborts),
                                               NAMED(abort_handler_returns),
                                               NAMED(handler_without_stack),
                                               NAMED(recovers_then_exits),
                                               NAMED(inspects),
                                               NAMED(all_threads_crash),
                                               NAMED(deadlocks),
                                               NAMED(works_then_crashes)};
  const auto way = ways.find(argc > 1 ? argv[1] : "");
  if (way == ways.end()) return 3;
  if (argc > 2) {
    std::thread(way->second).join();
  } else {
    way->second();
  }
  return 0;
}
