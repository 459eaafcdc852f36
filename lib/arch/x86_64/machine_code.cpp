#include "lib/arch/machine_code.hpp"

#include <algorithm>
#include <cstring>

namespace jobwake::arch {
namespace {

constexpr size_t longest_call = 7;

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

}  // namespace

size_t longest_call_bytes() { return longest_call; }

CallReadings read_call(Code code, uint64_t return_address) {
  CallReadings call;
  const uint64_t operand = return_address + displacement(code, 3);
  if (code[2] == 0xe8) call.target = operand;                   // call rel32
  if (code[1] == 0xff && code[2] == 0x15) call.slot = operand;  // call *disp32(%rip)
  for (size_t length = 2; length <= longest_call; ++length) {
    if (indirect_call_length(code.last(length)) == length) call.is_indirect = true;
  }
  return call;
}

std::optional<uint64_t> plt_slot(Code code, uint64_t address) {
  // An entry is `jmp *slot(%rip)`, perhaps after endbr64 and with the bnd prefix.
  size_t at = code.size() >= 11 && code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e ? 4 : 0;
  if (code.size() > at && code[at] == 0xf2) ++at;
  if (code.size() < at + 6 || code[at] != 0xff || code[at + 1] != 0x25) return std::nullopt;
  return address + at + 6 + displacement(code, at + 2);
}

std::optional<Jump> next_jump(Code code, uint64_t address, size_t& at) {
  for (size_t here = at; here + 1 < code.size(); ++here) {
    const uint8_t opcode = code[here];
    const bool is_conditional = here > 0 && code[here - 1] == 0x0f && (opcode & 0xf0) == 0x80;
    const bool is_far = (opcode == 0xe9 || is_conditional) && here + 5 <= code.size();
    const bool is_near = opcode == 0xeb;
    const bool is_indirect = opcode == 0xff && (code[here + 1] & 0x38) == 0x20;
    if (!is_far && !is_near && !is_indirect) continue;
    at = here + 1;
    if (is_far) return Jump{Jump::Kind::far, address + here + 5 + displacement(code, here + 1)};
    if (is_near) return Jump{Jump::Kind::near, address + here + 2 + static_cast<int8_t>(code[here + 1])};
    return Jump{Jump::Kind::indirect};
  }
  return std::nullopt;
}

namespace {

/// By the first `sub $imm,%rsp` near its start; 0 if there is none.
uint64_t first_reserved_bytes(Code code) {
  constexpr size_t searched_bytes = 64;
  constexpr size_t longest_sub = 7;
  for (size_t at = 0; at < searched_bytes && at + longest_sub <= code.size(); ++at) {
    if (code[at] != 0x48 || code[at + 2] != 0xec) continue;
    if (code[at + 1] == 0x83) return static_cast<int8_t>(code[at + 3]);
    if (code[at + 1] == 0x81) return displacement(code, at + 3);
  }
  return 0;
}

}  // namespace

uint64_t prologue_stack_bytes(Code code, uint64_t saved_bytes) {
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
    // Anything but a push. Compilers move other instructions into a prologue.
    if (code.empty() || (code[0] & 0xf8) != 0x50)
      return std::max(bytes, saved_bytes) + first_reserved_bytes(at);
    code = code.subspan(1);
    bytes += sizeof(uint64_t);
  }
}

std::vector<uint64_t> loaded_addresses(Code code, uint64_t address) {
  std::vector<uint64_t> addresses;
  for (size_t operand = code.size() - std::min<size_t>(code.size(), 4); operand >= 2; --operand) {
    // These are `lea disp32(%rip),%reg` and `mov $imm32,%reg`.
    const bool is_lea = code[operand - 2] == 0x8d && (code[operand - 1] & 0xc7) == 0x05;
    const bool is_mov = (code[operand - 1] & 0xf8) == 0xb8;
    if (is_lea || is_mov)
      addresses.push_back(displacement(code, operand) + (is_lea ? address + operand + 4 : 0));
  }
  return addresses;
}

std::optional<Extension> extension_of(Code code) {
  constexpr uint8_t evex = 0x62;
  constexpr uint8_t long_vex = 0xc4;
  constexpr uint8_t short_vex = 0xc5;
  constexpr uint8_t xop = 0x8f;
  if (code.size() < 4) return std::nullopt;
  const uint8_t opcode = code[3];
  const uint8_t map = code[1] & (code[0] == evex ? 0x07 : 0x1f);
  const auto is_in = [&](uint8_t wanted_map, uint8_t first, uint8_t last) {
    return map == wanted_map && opcode >= first && opcode <= last;
  };
  if (code[0] == evex)
    return map >= 5 ? Extension{"AVX512-FP16", "avx512_fp16"} : Extension{"AVX-512", "avx512f"};
  if (code[0] == xop && map >= 8) return Extension{"XOP", "xop"};
  if (code[0] == short_vex) return Extension{"AVX", "avx"};
  if (code[0] != long_vex) return std::nullopt;
  if (is_in(3, 0x5c, 0x5f) || is_in(3, 0x68, 0x7f)) return Extension{"FMA4", "fma4"};
  if (is_in(2, 0x96, 0xbf)) return Extension{"FMA", "fma"};
  if (is_in(2, 0x49, 0x4b) || is_in(2, 0x5c, 0x5e)) return Extension{"AMX", "amx_tile"};
  if (is_in(2, 0x50, 0x53)) return Extension{"AVX-VNNI", "avx_vnni"};
  return is_in(2, 0xf2, 0xf7) ? Extension{"BMI2", "bmi2"} : Extension{"AVX2", "avx2"};
}

}  // namespace jobwake::arch
