// Makes a recording's texts fit to be shown, whichever release or forger wrote them.
#pragma once

#include "lib/recording/recording.hpp"

namespace jobwake {

/// Masks their secrets, and bounds the length of names.
void make_fit_to_show(Recording& recording);

}  // namespace jobwake
