// What `jobwake watch` tells the collector that has started it, in the form of wire.hpp.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jobwake {

struct HangAnswer {
  enum class Scope : uint8_t { nothing, step, job };

  bool has_asked_slurm = false;
  bool is_hung = false;
  bool is_convincing = false;  ///< The hang is certain, or has a known cause.
  uint64_t duration_us = 0;
  Scope may_cancel = Scope::nothing;
  std::vector<std::string> lines;  ///< The diagnosis, in printable words.

  static void fields(auto& self, auto&& field) {
    field(1, self.has_asked_slurm);
    field(2, self.is_hung);
    field(3, self.is_convincing);
    field(4, self.duration_us);
    field(5, self.may_cancel);
    field(6, self.lines);
  }
};

/// A hang that is not convincing is told only after so many times [diagnosis] hang_seconds.
constexpr int suspected_hang_factor = 5;

}  // namespace jobwake
