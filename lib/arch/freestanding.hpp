// What the rank library needs of the processor and of its kernel's conventions. None of it needs libc or the
// C++ runtime.
#pragma once

#ifdef __x86_64__
#include "lib/arch/x86_64/freestanding.hpp"
#else
#error "lib/arch has no folder for this processor"
#endif
