// How to get from the registers at one address to those of its caller, digested from the unwind tables.
#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <vector>

#include "spank_plugin/collector/unwind/registers_x86_64.hpp"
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

  /// The caller's stack pointer (DWARF's CFA). Empty if it rests on a register that is unknown.
  std::optional<uint64_t> frame_address(const Registers& registers, StackMemory& memory) const;

  /// Turns the registers into the caller's. Those that cannot be read become unknown.
  void restore(Registers& registers, uint64_t frame_address, StackMemory& memory) const;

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
