// The registers in a perf sample of x86-64.
#pragma once

#include <asm/perf_regs.h>

#include <array>
#include <cstdint>

namespace jobwake::arch {

/// AX to IP, and R8 to R15.
constexpr uint64_t perf_register_mask = ((1ULL << (PERF_REG_X86_IP + 1)) - 1) | 0xffULL << PERF_REG_X86_R8;
/// The DWARF number of each of those, in the order in which a sample holds them.
constexpr std::array<uint8_t, 17> perf_dwarf_numbers{0, 3, 2,  1,  4,  5,  6,  7, 16,
                                                     8, 9, 10, 11, 12, 13, 14, 15};

}  // namespace jobwake::arch
