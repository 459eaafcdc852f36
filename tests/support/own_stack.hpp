// Lets the collector's unwinder work on the calling process.
#pragma once

#include <ucontext.h>

#include "spank_plugin/collector/unwind/module_cache.hpp"
#include "spank_plugin/collector/unwind/unwinder.hpp"

namespace jobwake::test {

AddressSpace own_address_space(ModuleCache& modules);
Registers registers_in(const ucontext_t& context);
/// From `sp` to the top of the calling thread's stack.
StackBytes own_stack_from(uint64_t sp);

}  // namespace jobwake::test
