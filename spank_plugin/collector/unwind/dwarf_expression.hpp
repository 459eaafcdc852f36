// Evaluates the DWARF expressions of unwind tables: those of PLTs, signal frames and realigned stacks.
#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <span>

#include "lib/arch/registers.hpp"
#include "spank_plugin/collector/unwind/stack_memory.hpp"

namespace jobwake {

/// Empty if it needs an unknown register, unreadable memory or an operation that unwind tables do not use.
std::optional<uint64_t> evaluate(std::span<const Dwarf_Op> expression, const Registers& registers,
                                 uint64_t frame_address, StackMemory& memory);

}  // namespace jobwake
