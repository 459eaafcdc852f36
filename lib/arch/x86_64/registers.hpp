// The registers that unwinding needs, by their DWARF numbers. Any of them may be unknown.
#pragma once

#include <array>
#include <cstdint>

namespace jobwake {

class Registers {
 public:
  enum Number : uint8_t { ax, dx, cx, bx, si, di, bp, sp, r8, r9, r10, r11, r12, r13, r14, r15, pc, count };
  static constexpr Number frame_pointer = bp;
  /// Of a function or a system call, which leaves it as it is.
  static constexpr Number first_argument = di;
  static constexpr std::array<Number, 3> system_call_arguments{di, si, dx};
  static constexpr uint32_t callee_saved =
      1U << bx | 1U << bp | 1U << r12 | 1U << r13 | 1U << r14 | 1U << r15;
  /// A call leaves its return address this far below the caller's stack pointer.
  static constexpr uint64_t return_address_bytes = 8;

  bool has(uint64_t number) const { return number < count && (known_ >> number & 1); }
  uint64_t operator[](uint64_t number) const { return values_[number]; }

  /// The instruction for a system call copies the program counter into a register.
  bool is_at_system_call() const { return has(cx) && has(pc) && values_[cx] == values_[pc]; }
  void set(uint8_t number, uint64_t value) {
    values_[number] = value;
    known_ |= 1U << number;
  }
  void keep_only(uint32_t mask) { known_ &= mask; }

 private:
  std::array<uint64_t, count> values_{};
  uint32_t known_ = 0;
};

/// All of them as the board holds them, by DWARF number.
using RegisterValues = uint64_t[Registers::count];

}  // namespace jobwake
