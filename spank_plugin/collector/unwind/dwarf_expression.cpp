#include "spank_plugin/collector/unwind/dwarf_expression.hpp"

#include <dwarf.h>

#include <vector>

namespace jobwake {
namespace {

using Value = std::optional<uint64_t>;

Value register_plus(const Registers& registers, uint64_t number, uint64_t offset) {
  return registers.has(number) ? Value(registers[number] + offset) : std::nullopt;
}

Value combine(uint8_t atom, uint64_t left, uint64_t right) {
  switch (atom) {
    case DW_OP_plus: return left + right;
    case DW_OP_minus: return left - right;
    case DW_OP_mul: return left * right;
    case DW_OP_and: return left & right;
    case DW_OP_or: return left | right;
    case DW_OP_shl: return left << (right & 63);
    case DW_OP_shr: return left >> (right & 63);
    case DW_OP_ge: return static_cast<int64_t>(left) >= static_cast<int64_t>(right);
    case DW_OP_lt: return static_cast<int64_t>(left) < static_cast<int64_t>(right);
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<uint64_t> evaluate(std::span<const Dwarf_Op> expression, const Registers& registers,
                                 uint64_t frame_address, StackMemory& memory) {
  std::vector<uint64_t> stack;
  const auto pop = [&] {
    const uint64_t top = stack.back();
    stack.pop_back();
    return top;
  };
  for (const Dwarf_Op& op : expression) {
    Value result;
    if (op.atom >= DW_OP_lit0 && op.atom <= DW_OP_lit31) {
      result = op.atom - DW_OP_lit0;
    } else if (op.atom >= DW_OP_const1u && op.atom <= DW_OP_consts) {
      result = op.number;
    } else if (op.atom >= DW_OP_breg0 && op.atom <= DW_OP_breg31) {
      result = register_plus(registers, op.atom - DW_OP_breg0, op.number);
    } else if (op.atom == DW_OP_bregx || op.atom == DW_OP_regx) {
      result = register_plus(registers, op.number, op.atom == DW_OP_bregx ? op.number2 : 0);
    } else if (op.atom == DW_OP_call_frame_cfa) {
      result = frame_address;
    } else if (stack.empty()) {
      return std::nullopt;
    } else if (op.atom == DW_OP_drop) {
      pop();
      continue;
    } else if (op.atom == DW_OP_stack_value) {
      result = pop();
    } else if (op.atom == DW_OP_deref) {
      result = memory.word_at(pop());
    } else if (op.atom == DW_OP_plus_uconst) {
      result = pop() + op.number;
    } else if (stack.size() >= 2) {
      const uint64_t right = pop();
      result = combine(op.atom, pop(), right);
    }
    if (!result) return std::nullopt;
    stack.push_back(*result);
  }
  return stack.empty() ? std::nullopt : Value(stack.back());
}

}  // namespace jobwake
