// One sample on its way from a source, through an unwinder, to the recorder.
#pragma once

#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {

struct Sample {
  LiveThread* thread = nullptr;
  /// The mappings when it was taken.
  std::shared_ptr<const AddressSpace> space;
  Instant time;
  uint32_t cpu = 0;
  Registers registers;  ///< None known if the thread was not running 64-bit code.
  StackBytes stack;     ///< In the source's own memory.
  CallPath path;
};

}  // namespace jobwake
