// The BPF program that takes a sample's excerpts (see protocol/excerpt_layout.hpp). It needs root and
// Linux 5.5.
#pragma once

#include <optional>

#include "spank_plugin/launch/bpf.hpp"

namespace jobwake {

struct ExcerptMaps {
  Fd orders;
  /// Where a record is put together. A CPU has the entry at its number modulo `scratch_count`.
  Fd scratch;
  uint32_t scratch_count = 0;
  /// One for each CPU, and the map that has them. They write nothing but what the program gives them.
  std::vector<Fd> writers;
  Fd writer_map;
};

/// Empty if the kernel refuses.
std::optional<ExcerptMaps> open_excerpt_maps(std::span<const uint32_t> cpus);

/// For an event that writes its own samples. None if the kernel refuses.
Fd load_excerpter(const ExcerptMaps& maps);

/// The start of a program. What is added after it has the program's argument in `r1` again.
void add_excerpts(bpf::Program& program, const ExcerptMaps& maps);

}  // namespace jobwake
