#include <algorithm>

#include "spank_plugin/collector/unwind/call_site.hpp"
#include "spank_plugin/collector/unwind/stack_memory.hpp"

namespace jobwake {
namespace {

using Code = std::span<const uint8_t>;

/// How far a function without known bounds is taken to reach back from an address in it.
constexpr uint64_t unbounded_function_bytes = 256;
constexpr size_t max_searched_function_bytes = 65536;
constexpr size_t small_function_bytes = 512;
constexpr int max_tail_calls = 3;

int32_t displacement(Code code, size_t at) {
  int32_t value = 0;
  std::memcpy(&value, &code[at], sizeof value);
  return value;
}

/// The length of `call r/m64` (ff /2) at the start of `code`, or 0 if that is something else.
size_t indirect_call_length(Code code) {
  if (code.size() < 2 || code[0] != 0xff || (code[1] >> 3 & 7) != 2) return 0;
  const int mode = code[1] >> 6;
  if (mode == 3) return 2;
  const bool has_index = (code[1] & 7) == 4;
  if (has_index && code.size() < 3) return 0;
  const bool absolute = mode == 0 && (code[has_index ? 2 : 1] & 7) == 5;
  return 2 + (has_index ? 1 : 0) + (mode == 1 ? 1 : 0) + (mode == 2 || absolute ? 4 : 0);
}

class CallChecker {
 public:
  CallChecker(const AddressSpace& space, pid_t thread) : space_(space), thread_(thread) {}

  CallEvidence check(uint64_t return_address, uint64_t callee_address) {
    constexpr size_t longest_call = 7;
    const Code ahead = code_at(return_address - longest_call);
    if (ahead.size() < longest_call) return CallEvidence::refuted;
    const Code code = ahead.first(longest_call);
    callee_ = function_around(callee_address)
                  .value_or(AddressRange{callee_address - unbounded_function_bytes, callee_address + 1});

    const uint64_t operand = return_address + displacement(code, 3);
    if (code[2] == 0xe8 && space_.find(operand)) return leads_to_callee(operand, 0);
    if (code[1] == 0xff && code[2] == 0x15) return pointer_leads_to_callee(operand, 0);
    for (size_t length = 2; length <= longest_call; ++length) {
      if (indirect_call_length(code.last(length)) == length) return CallEvidence::possible;
    }
    return CallEvidence::refuted;
  }

 private:
  Code code_at(uint64_t address) const {
    const Mapping* mapping = space_.find(address);
    return mapping && mapping->module->file() ? mapping->module->file()->code_at(address - mapping->bias)
                                              : Code();
  }

  std::optional<AddressRange> function_around(uint64_t address) const {
    const Mapping* mapping = space_.find(address);
    const auto function = mapping ? mapping->module->function_at(address - mapping->bias) : std::nullopt;
    if (!function) return std::nullopt;
    return AddressRange{function->range.start + mapping->bias, function->range.end + mapping->bias};
  }

  CallEvidence pointer_leads_to_callee(uint64_t pointer, int tail_calls) {
    uint64_t target = 0;
    if (read_process_memory(thread_, pointer, std::as_writable_bytes(std::span(&target, 1))) !=
        sizeof target) {
      return CallEvidence::possible;
    }
    return leads_to_callee(target, tail_calls);
  }

  CallEvidence leads_to_callee(uint64_t target, int tail_calls) {
    if (callee_.contains(target)) return CallEvidence::proven;
    if (tail_calls > max_tail_calls) return CallEvidence::refuted;
    const Code code = code_at(target);
    // A PLT entry is `jmp *slot(%rip)`, perhaps after endbr64 and with the bnd prefix.
    size_t at = code.size() >= 11 && code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e ? 4 : 0;
    if (code.size() > at && code[at] == 0xf2) ++at;
    if (code.size() >= at + 6 && code[at] == 0xff && code[at + 1] == 0x25) {
      return pointer_leads_to_callee(target + at + 6 + displacement(code, at + 2), tail_calls + 1);
    }
    const auto function = function_around(target);
    if (!function || function->start != target) return CallEvidence::refuted;
    const size_t size = std::min({code.size(), function->end - target, max_searched_function_bytes});
    return jumps_to_callee(*function, code.first(size), tail_calls);
  }

  /// Looks at every byte instead of decoding; a stray match would still have to land on the callee.
  CallEvidence jumps_to_callee(AddressRange function, Code code, int tail_calls) {
    CallEvidence best = CallEvidence::refuted;
    for (size_t at = 0; at + 1 < code.size() && best != CallEvidence::proven; ++at) {
      const bool conditional = at > 0 && code[at - 1] == 0x0f && (code[at] & 0xf0) == 0x80;
      if ((code[at] == 0xe9 || conditional) && at + 5 <= code.size()) {
        const uint64_t target = function.start + at + 5 + displacement(code, at + 1);
        if (!function.contains(target)) best = std::max(best, leads_to_callee(target, tail_calls + 1));
      } else if (code[at] == 0xeb &&
                 function.start + at + 2 + static_cast<int8_t>(code[at + 1]) == callee_.start) {
        best = CallEvidence::proven;
      } else if (code[at] == 0xff && (code[at + 1] & 0x38) == 0x20 && code.size() <= small_function_bytes) {
        best = std::max(best, CallEvidence::possible);
      }
    }
    return best;
  }

  const AddressSpace& space_;
  pid_t thread_;
  AddressRange callee_;
};

}  // namespace

uint64_t prologue_frame_bytes(CodeModule& module, uint64_t address) {
  const auto function = module.function_at(address);
  Code code = function ? module.file()->code_at(function->range.start) : Code();
  code = code.first(function ? std::min<size_t>(code.size(), address - function->range.start) : 0);
  const auto skip = [&](std::initializer_list<uint8_t> opcode, size_t operand_bytes) {
    const bool found = code.size() >= opcode.size() + operand_bytes &&
                       std::equal(opcode.begin(), opcode.end(), code.begin());
    if (found) code = code.subspan(opcode.size() + operand_bytes);
    return found;
  };
  for (uint64_t bytes = 0;;) {
    const Code at = code;
    if (skip({0xf3, 0x0f, 0x1e, 0xfa}, 0) || skip({0x48, 0x89, 0xe5}, 0)) continue;  // endbr64; mov %rsp,%rbp
    if (skip({0x48, 0x83, 0xec}, 1)) return bytes + static_cast<int8_t>(at[3]);      // sub $imm8,%rsp
    if (skip({0x48, 0x83, 0xc4}, 1)) return bytes - static_cast<int8_t>(at[3]);      // add $-128,%rsp
    if (skip({0x48, 0x81, 0xec}, 4)) return bytes + displacement(at, 3);             // sub $imm32,%rsp
    skip({0x41}, 0);
    if (code.empty() || (code[0] & 0xf8) != 0x50) return bytes;  // Anything but a push.
    code = code.subspan(1);
    bytes += sizeof(uint64_t);
  }
}

std::optional<uint64_t> function_named_before(CodeModule& module, uint64_t call_address) {
  constexpr size_t searched_bytes = 512;
  const auto caller = module.function_at(call_address);
  if (!caller) return {};
  const uint64_t start =
      std::max(caller->range.start, call_address - std::min<uint64_t>(call_address, searched_bytes));
  Code code = module.file()->code_at(start);
  code = code.first(std::min<size_t>(code.size(), call_address - start));
  for (size_t operand = code.size() - std::min<size_t>(code.size(), 4); operand >= 2; --operand) {
    const bool is_lea =
        code[operand - 2] == 0x8d && (code[operand - 1] & 0xc7) == 0x05;  // lea disp32(%rip),%reg
    const bool is_mov = (code[operand - 1] & 0xf8) == 0xb8;               // mov $imm32,%reg
    const uint64_t target = displacement(code, operand) + (is_lea ? start + operand + 4 : 0);
    const auto function = is_lea || is_mov ? module.function_at(target) : std::nullopt;
    if (function && function->range.start == target) return target;
  }
  return {};
}

CallEvidence check_call(const AddressSpace& space, pid_t thread, uint64_t return_address,
                        uint64_t callee_address) {
  return CallChecker(space, thread).check(return_address, callee_address);
}

}  // namespace jobwake
