// The two jobs of the collector's program, each a conversation with the launcher. Both end the process.
#pragma once

#include "spank_plugin/collector/sources/perf/ring_allowance.hpp"
#include "spank_plugin/protocol/channel.hpp"

namespace jobwake {

/// Records a step until the launcher says that it has ended, or goes away.
[[noreturn]] void serve_as_collector(MessageChannel& launcher, RingAllowance allowance);

[[noreturn]] void serve_as_publisher(MessageChannel& launcher);

/// Tells the launcher how it went and exits, without waiting for a thread that may hang on the store.
[[noreturn]] void leave(MessageChannel& launcher, const std::string& problem);

/// Gives the launcher the lines with which a batch job's output ends.
[[noreturn]] void conclude_job(MessageChannel& launcher);

}  // namespace jobwake
