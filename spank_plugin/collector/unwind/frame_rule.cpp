#include "spank_plugin/collector/unwind/frame_rule.hpp"

#include <dwarf.h>

#include <cstdlib>

#include "lib/sys/handles.hpp"
#include "spank_plugin/collector/unwind/dwarf_expression.hpp"

namespace jobwake {

FrameRule FrameRule::at(Dwarf_CFI* tables, uint64_t address) {
  Dwarf_Frame* found = nullptr;
  if (!tables || dwarf_cfi_addrframe(tables, address, &found) != 0) return FrameRule();
  const Owned<Dwarf_Frame, std::free> frame(found);

  bool signal = false;
  Dwarf_Op* ops = nullptr;
  size_t op_count = 0;
  if (dwarf_frame_info(found, nullptr, nullptr, &signal) != Registers::pc ||
      dwarf_frame_cfa(found, &ops, &op_count) != 0 || op_count == 0) {
    return FrameRule();
  }
  FrameRule rule(signal ? Kind::signal : Kind::call);
  if (op_count == 1 && ops->atom == DW_OP_bregx && ops->number < Registers::count) {
    rule.base_register_ = static_cast<uint8_t>(ops->number);
    rule.base_offset_ = static_cast<int32_t>(ops->number2);
  } else {
    rule.frame_expression_.assign(ops, ops + op_count);
  }
  for (uint8_t number = 0; number < Registers::count; ++number) {
    if (number != Registers::sp) rule.learn_register(found, number);
  }
  return rule;
}

void FrameRule::learn_register(Dwarf_Frame* frame, uint8_t number) {
  Dwarf_Op storage[3];
  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  if (dwarf_frame_register(frame, number, storage, &ops, &count) != 0) return;
  if (count == 0) {
    // libdw's own list of the registers that a call preserves is wrong in some releases.
    unchanged_ |= Registers::callee_saved & 1U << number;
    if (number == Registers::pc && ops == storage) kind_ = Kind::outermost;
    return;
  }
  const bool at_offset =
      count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst;
  if (at_offset && saved_count_ < saved_.size()) {
    saved_[saved_count_++] = {number, static_cast<int32_t>(ops[1].number)};
  } else {
    const uint8_t last = ops[count - 1].atom;
    computed_.push_back({number, last != DW_OP_stack_value && last != DW_OP_regx, {ops, ops + count}});
  }
}

uint64_t FrameRule::computed_frame_address(const Registers& registers, StackMemory& memory) const {
  return evaluate(frame_expression_, registers, 0, memory).value_or(0);
}

void FrameRule::restore_with_computed(Registers& registers, uint64_t frame_address,
                                      StackMemory& memory) const {
  const Registers callee = registers;
  restore_saved(registers, frame_address, memory);
  for (const Computed& computed : computed_) {
    auto value = evaluate(computed.expression, callee, frame_address, memory);
    if (value && computed.is_address) value = memory.word_at(*value);
    if (value) registers.set(computed.number, *value);
  }
}

}  // namespace jobwake
