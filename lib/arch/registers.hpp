// `Registers`, which names at least `pc`, `sp` and `frame_pointer`. The rank library may include this.
#pragma once

#ifdef __x86_64__
#include "lib/arch/x86_64/registers.hpp"
#else
#error "lib/arch has no folder for this processor"
#endif
