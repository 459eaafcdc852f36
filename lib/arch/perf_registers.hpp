// Which registers a perf sample holds, and in which order.
#pragma once

#ifdef __x86_64__
#include "lib/arch/x86_64/perf_registers.hpp"
#else
#error "lib/arch has no folder for this processor"
#endif
