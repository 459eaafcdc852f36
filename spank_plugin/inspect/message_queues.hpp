// The pending sends and receives of one process.
#pragma once

#include "lib/recording/runtime_records.hpp"
#include "spank_plugin/inspect/target.hpp"

namespace jobwake {

MessageQueues read_message_queues(Target& target);

}  // namespace jobwake
