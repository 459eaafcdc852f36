// The threads' alternate signal stacks. They take few mappings, no locked memory, and little of a limited
// address space.
#pragma once

#include "spank_plugin/rank/address_room.hpp"

namespace jobwake::rank {

/// Gives the calling thread the stack of this place, unless it has one. False if it is left without.
bool provide_signal_stack(uint32_t place);
/// At the thread's end. False if the place's stack is still in use.
bool leave_signal_stack(uint32_t place);

/// The stack of place 0 is in the library's data. Block N has those of the 2^N places from 2^N on.
constexpr uint32_t stack_block_count = 12;
/// Empty unless it is mapped.
AddressRange stack_block_range(uint32_t block);

}  // namespace jobwake::rank
