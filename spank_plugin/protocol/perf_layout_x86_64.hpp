// What a perf sample holds: the launcher asks for it, and the collector reads it.
#pragma once

#include <asm/perf_regs.h>
#include <linux/perf_event.h>

#include <array>
#include <cstdint>

namespace jobwake::perf_layout {

/// Without PERF_SAMPLE_IP, no address of the kernel's ever reaches the user.
constexpr uint64_t sample_type =
    PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

/// AX to IP, and R8 to R15.
constexpr uint64_t register_mask = ((1ULL << (PERF_REG_X86_IP + 1)) - 1) | 0xffULL << PERF_REG_X86_R8;
/// The DWARF number of each of those, in the order in which a sample holds them.
constexpr std::array<uint8_t, 17> dwarf_numbers{0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};

}  // namespace jobwake::perf_layout
