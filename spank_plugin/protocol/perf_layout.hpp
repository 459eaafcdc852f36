// What a perf sample holds: the launcher asks for it, and the collector reads it.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>

#include "lib/arch/perf_registers.hpp"

namespace jobwake::perf_layout {

/// Without PERF_SAMPLE_IP, no address of the kernel's ever reaches the user.
constexpr uint64_t sample_type =
    PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

/// That of an excerpt, in the same ring.
constexpr uint64_t excerpt_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW;

}  // namespace jobwake::perf_layout
