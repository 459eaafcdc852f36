// The collector's unwinder on this process's own stack, against libunwind.

#define UNW_LOCAL_ONLY
#include <alloca.h>
#include <libunwind.h>

#include <csignal>
#include <random>
#include <thread>

#include "tests/support/own_stack.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {
namespace {

using Places = std::vector<std::pair<const CodeModule*, uint64_t>>;

struct Comparison {
  size_t copied_bytes = SIZE_MAX;
  Places ours;
  Places theirs;
  bool complete = false;
};
Comparison comparison;
volatile int unoptimisable;

__attribute__((noinline)) void compare_here() {
  static ModuleCache modules;
  const AddressSpace space = own_address_space(modules);
  ucontext_t context;
  ::getcontext(&context);
  Registers registers = registers_in(context);

  // In two pieces, as at the end of a ring.
  auto bytes = own_stack_from(registers[Registers::sp])[0];
  bytes = bytes.first(std::min(bytes.size(), comparison.copied_bytes));
  CopiedStack stack(registers[Registers::sp], {bytes.first(64), bytes.subspan(64)});
  CallPath path;
  // Its cache lasts from one stack to the next.
  static Unwinder unwinder;
  unwinder.unwind(space, ::getpid(), registers, stack, path);
  comparison.complete = path.complete;
  for (const Frame& frame : std::span(path.frames).subspan(1))
    comparison.ours.emplace_back(frame.module, frame.address);

  unw_context_t own;
  unw_cursor_t cursor;
  unw_getcontext(&own);
  unw_init_local(&cursor, &own);
  while (unw_step(&cursor) > 0) {
    unw_word_t pc = 0;
    unw_get_reg(&cursor, UNW_REG_IP, &pc);
    const Mapping* mapping = space.find(pc);
    comparison.theirs.emplace_back(mapping->module.get(),
                                   pc - mapping->bias - (unw_is_signal_frame(&cursor) > 0 ? 0 : 1));
  }
}

/// Frames of fixed size, of variable size, and with a realigned stack.
__attribute__((noinline)) void descend(int depth, void (*bottom)()) {
  if (depth == 0) return bottom();
  if (depth % 3 == 0) {
    alignas(64) volatile char aligned[64];
    aligned[0] = 0;
    static_cast<volatile char*>(alloca(depth * 16 + unoptimisable))[0] = 0;
    descend(depth - 1, bottom);
    unoptimisable = static_cast<unsigned char>(aligned[0]);
  } else {
    std::function<void()>([=] { descend(depth - 1, bottom); })();
  }
}

std::mt19937 choices(1);
int steps_left = 0;

/// Goes on through frames of a kind that is chosen anew at each step, libc's and the kernel's among them.
void wander() {
  if (steps_left-- == 0) return compare_here();
  int pair[2] = {};
  switch (choices() % 4) {
    case 0:
      ::qsort(pair, 2, sizeof(int), [](const void*, const void*) {
        wander();
        return 0;
      });
      break;
    case 1: ::raise(SIGUSR2); break;
    default: descend(static_cast<int>(choices() % 8), wander);
  }
  unoptimisable = 0;
}

}  // namespace

class Unwinding : public testing::Test {
 protected:
  Unwinding() { comparison = {}; }
  static void expect_agreement() {
    EXPECT_TRUE(comparison.complete);
    EXPECT_GT(comparison.ours.size(), 10);
    EXPECT_EQ(comparison.ours, comparison.theirs);
  }
};

TEST_F(Unwinding, AgreesWithLibunwind) {
  descend(30, compare_here);
  expect_agreement();
}

TEST_F(Unwinding, AgreesInAThreadAndThroughASignalFrame) {
  ::signal(SIGUSR1,
           [](int) { descend(5, compare_here); });  // NOLINT(bugprone-signal-handler): raised synchronously
  std::thread([] { descend(10, [] { ::raise(SIGUSR1); }); }).join();
  expect_agreement();
}

TEST_F(Unwinding, AgreesOnRandomStacksWithItsCacheInUse) {
  struct sigaction action {};
  action.sa_handler = [](int) { wander(); };
  action.sa_flags = SA_NODEFER;
  ::sigaction(SIGUSR2, &action, nullptr);
  for (int round = 0; round < 200 && !HasFailure(); ++round) {
    comparison = {};
    steps_left = 1 + round % 12;
    wander();
    expect_agreement();
  }
}

TEST_F(Unwinding, StopsWhereTheCopyEndsAndSaysSo) {
  comparison.copied_bytes = sizeof(CopiedStack) + 5000;
  descend(30, compare_here);
  EXPECT_FALSE(comparison.complete);
  ASSERT_GT(comparison.ours.size(), 0);
  ASSERT_LT(comparison.ours.size(), comparison.theirs.size());
  comparison.theirs.resize(comparison.ours.size());
  EXPECT_EQ(comparison.ours, comparison.theirs);
}

}  // namespace jobwake::test
