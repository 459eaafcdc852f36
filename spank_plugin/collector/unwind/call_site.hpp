// Checks a supposed return address against the machine code before it.
#pragma once

#include <sys/types.h>

#include "spank_plugin/collector/unwind/address_space.hpp"

namespace jobwake {

enum class CallEvidence {
  refuted,   ///< No call precedes the address, or one that leads elsewhere.
  possible,  ///< A call through a pointer that is no longer known.
  proven,
};

/// Can the call that returns to `return_address` have led to `callee_address`, also by way of tail calls?
/// The process is read for the targets of calls between modules.
CallEvidence check_call(const AddressSpace& space, pid_t thread, uint64_t return_address,
                        uint64_t callee_address);

/// The nearest function whose address the code before a call loads, as it does to pass it on.
std::optional<uint64_t> function_named_before(CodeModule& module, uint64_t call_address);

/// How far above the stack pointer the prologue of the function at `address` leaves its return address.
/// Only a hint: alloca and pushed arguments add to it.
uint64_t prologue_frame_bytes(CodeModule& module, uint64_t address);

/// Whether the function that starts there is the one of libgomp in which a thread waits for a lock.
bool is_gomp_lock(CodeModule& module, uint64_t start);

}  // namespace jobwake
