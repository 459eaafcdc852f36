// The kernel lets each user lock kernel.perf_event_mlock_kb for each CPU in perf rings, whatever their limit.
// A `perf record` in the job needs all of that, so the collector's rings must not take it.
#pragma once

#include <vector>

#include "spank_plugin/collector/sources/perf/ring.hpp"

namespace jobwake {

class RingAllowance {
 public:
  /// Opens events that never count, which may take root. With none, `fill` does nothing.
  static RingAllowance open();

  /// While these rings live they use it up, so that others count against this process's own limit, and stay
  /// so.
  std::vector<Ring> fill() const;

 private:
  std::vector<Fd> events_;
};

}  // namespace jobwake
