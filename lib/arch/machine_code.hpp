// Reads calls, jumps and prologues in machine code. An address is that of the code's first byte, and the
// results count from the same origin.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace jobwake::arch {

using Code = std::span<const uint8_t>;

size_t longest_call_bytes();

/// What the bytes before a return address may be. More than one reading can fit.
struct CallReadings {
  std::optional<uint64_t> target;  ///< Of a direct call.
  std::optional<uint64_t> slot;    ///< Of a call through a pointer at a fixed address.
  bool is_indirect = false;        ///< A call through any pointer.
};

/// `code` is the `longest_call_bytes` that end at `return_address`.
CallReadings read_call(Code code, uint64_t return_address);

/// If the code starts with an entry of a PLT, the address of the pointer that it jumps through.
std::optional<uint64_t> plt_slot(Code code, uint64_t address);

struct Jump {
  enum class Kind : uint8_t {
    far,      ///< It can reach any function.
    near,     ///< Its encoding is so short that stray bytes often look like it.
    indirect  ///< It has no `target`.
  };
  Kind kind;
  uint64_t target = 0;
};

/// The next that may be a jump from the offset `at` on, which it moves past that. It looks at every byte
/// instead of decoding, so some are no instructions.
std::optional<Jump> next_jump(Code code, uint64_t address, size_t& at);

/// An extension of the instruction set.
struct Extension {
  std::string_view name;
  std::string_view cpu_flag;  ///< As in /proc/cpuinfo.
};

/// The one that the instruction at the start of `code` belongs to, if its encoding tells.
std::optional<Extension> extension_of(Code code);

/// How far the prologue at the start of `code` lowers the stack pointer. `saved_bytes` is what the unwind
/// tables say that it pushes.
uint64_t prologue_stack_bytes(Code code, uint64_t saved_bytes);

/// The constants that the code may load into a register as addresses, the last first.
std::vector<uint64_t> loaded_addresses(Code code, uint64_t address);

}  // namespace jobwake::arch
