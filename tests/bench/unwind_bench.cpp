// The time to unwind one stack, by depth: the collector's unwinder beside libunwind's unw_step. libunwind
// works on its own process here, which its remote interface cannot beat.

#define UNW_LOCAL_ONLY
#include <benchmark/benchmark.h>
#include <libunwind.h>

#include "tests/support/own_stack.hpp"

namespace {

using namespace jobwake;
using Work = void (*)(benchmark::State&);

/// Every level is another function, as in a real program.
template <int level>
__attribute__((noinline)) void descend(benchmark::State& state, Work work) {
  if constexpr (level < 100) {
    if (level < state.range(0)) {
      descend<level + 1>(state, work);
      benchmark::ClobberMemory();
      return;
    }
  }
  work(state);
  benchmark::ClobberMemory();
}

template <bool cached>
void jobwake_unwinder(benchmark::State& state) {
  ModuleCache modules;
  AddressSpace space = test::own_address_space(modules);
  ucontext_t context;
  ::getcontext(&context);
  const Registers registers = test::registers_in(context);
  const StackBytes bytes = test::own_stack_from(registers[Registers::sp]);
  Unwinder unwinder;
  CallPath path;
  for ([[maybe_unused]] auto iteration : state) {
    if (!cached) {
      state.PauseTiming();
      space = test::own_address_space(modules = {});
      state.ResumeTiming();
    }
    CopiedStack stack(registers[Registers::sp], bytes);
    unwinder.unwind(space, 0, registers, stack, path);
  }
  state.counters["frames"] = path.complete ? static_cast<double>(path.frames.size()) : 0;
}

template <bool cached>
void libunwind(benchmark::State& state) {
  unw_set_caching_policy(unw_local_addr_space, cached ? UNW_CACHE_GLOBAL : UNW_CACHE_NONE);
  unw_context_t context;
  unw_getcontext(&context);
  for ([[maybe_unused]] auto iteration : state) {
    unw_cursor_t cursor;
    unw_init_local(&cursor, &context);
    double frames = 1;
    while (unw_step(&cursor) > 0) ++frames;
    state.counters["frames"] = frames;
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::pair<const char*, Work> contestants[] = {{"jobwake/cached", jobwake_unwinder<true>},
                                                      {"libunwind/cached", libunwind<true>},
                                                      {"jobwake/first", jobwake_unwinder<false>},
                                                      {"libunwind/uncached", libunwind<false>}};
  for (const auto& [name, work] : contestants) {
    benchmark::RegisterBenchmark(name, descend<0>, work)
        ->Arg(30)
        ->Arg(100)
        ->Unit(benchmark::kMicrosecond)
        ->MinTime(0.2);
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
