// What lies behind a SIGBUS or a SIGILL.
#pragma once

#include <vector>

#include "lib/recording/failure_records.hpp"
#include "spank_plugin/board/board.hpp"

namespace jobwake {

std::vector<Circumstance> circumstances_of(const board::Moment& fault);

}  // namespace jobwake
