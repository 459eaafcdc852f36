// How to get from the registers at one address to those of its caller, digested from the unwind tables.
#pragma once

#include <elfutils/libdw.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "lib/arch/registers.hpp"
#include "spank_plugin/collector/unwind/stack_memory.hpp"

namespace jobwake {

class FrameRule {
 public:
  enum class Kind : uint8_t {
    missing,    ///< The tables say nothing of this address.
    outermost,  ///< A thread's entry point.
    call,
    signal,  ///< The "caller" was interrupted, so its address is not a return address.
  };

  explicit FrameRule(Kind kind = Kind::missing) : kind_(kind) {}
  static FrameRule at(Dwarf_CFI* tables, uint64_t address);

  Kind kind() const { return kind_; }
  /// With the return address; 0 if that is not fixed.
  uint32_t frame_bytes() const { return base_register_ == Registers::sp ? base_offset_ : 0; }

  /// Of the registers that lie below the return address.
  uint64_t saved_bytes() const {
    int32_t lowest = -static_cast<int32_t>(Registers::return_address_bytes);
    for (const SavedInFrame& saved : std::span(saved_).first(saved_count_))
      lowest = std::min(lowest, saved.offset);
    return -lowest - Registers::return_address_bytes;
  }

  /// The caller's stack pointer (DWARF's CFA). 0 if it rests on a register that is unknown.
  uint64_t frame_address(const Registers& registers, StackMemory& memory) const {
    return registers.has(base_register_) ? registers[base_register_] + base_offset_
                                         : computed_frame_address(registers, memory);
  }

  /// Turns the registers into the caller's. Those that cannot be read become unknown.
  void restore(Registers& registers, uint64_t frame_address, StackMemory& memory) const {
    computed_.empty() ? restore_saved(registers, frame_address, memory)
                      : restore_with_computed(registers, frame_address, memory);
  }

 private:
  struct SavedInFrame {
    uint8_t number;
    int32_t offset;
  };
  struct Computed {
    uint8_t number;
    bool is_address;
    std::vector<Dwarf_Op> expression;
  };

  void learn_register(Dwarf_Frame* frame, uint8_t number);
  uint64_t computed_frame_address(const Registers& registers, StackMemory& memory) const;
  void restore_with_computed(Registers& registers, uint64_t frame_address, StackMemory& memory) const;

  void restore_saved(Registers& registers, uint64_t frame_address, StackMemory& memory) const {
    uint32_t keep = unchanged_;
    for (const SavedInFrame& saved : std::span(saved_).first(saved_count_)) {
      const uint64_t slot = frame_address + saved.offset;
      if (uint64_t value = 0; memory.read_word(slot, value)) {
        registers.set(saved.number, value);
        keep |= 1U << saved.number;
      } else if (slot < registers[Registers::sp] && saved.number != Registers::pc) {
        // An epilogue has popped it, and compilers do not tell the tables.
        keep |= 1U << saved.number;
      }
    }
    registers.keep_only(keep);
    registers.set(Registers::sp, frame_address);
  }

  Kind kind_;
  uint8_t base_register_ = Registers::count;
  uint8_t saved_count_ = 0;
  int32_t base_offset_ = 0;
  uint32_t unchanged_ = 0;
  std::array<SavedInFrame, 7> saved_{};
  std::vector<Dwarf_Op> frame_expression_;
  std::vector<Computed> computed_;
};

}  // namespace jobwake
