// Shows an OpenMP worker's time under the code that opened its parallel region. The worker's own stack starts
// in the runtime; only that of the thread which opened the region has the callers.
#pragma once

#include <map>

#include "spank_plugin/collector/record/path_table.hpp"

namespace jobwake {

class ParallelRegions {
 public:
  /// Learns from a path that opens a region, and moves a worker's path under the latest such path of its
  /// process. Gives any other path back as it is. `id` is that of `path`.
  uint32_t place(PathTable& paths, uint32_t process, const CallPath& path, uint32_t id);

  void forget(uint32_t process) { openings_.erase(process); }

 private:
  /// By the module's id and the address of the function that is the region's body.
  using Body = std::pair<uint32_t, uint64_t>;

  std::optional<uint64_t> body_named_by(const Frame& caller);

  std::map<uint32_t, std::map<Body, uint32_t>> openings_;  ///< By process.
  std::map<Body, std::optional<uint64_t>> named_bodies_;   ///< By the site of a call of the runtime.
};

}  // namespace jobwake
