// What jobwake-inspect tells the collector of each process, in the form of sized.hpp.
#pragma once

#include "lib/recording/runtime_records.hpp"

namespace jobwake {

/// Of the group with the same index.
struct FoundStack {
  std::vector<uint64_t> addresses;  ///< In the process, innermost first.
  bool complete = false;
  uint64_t saved_sp = 0;  ///< Of a running thread: out of date, but in its stack.

  static void fields(auto& self, auto&& field) {
    field(1, self.addresses);
    field(2, self.complete);
    field(3, self.saved_sp);
  }
};

/// The collector fills in the records' process, time and paths.
struct Inspection {
  uint64_t time_ns = 0;
  MessageQueues queues;
  UserThreads threads;
  std::vector<FoundStack> stacks;

  static void fields(auto& self, auto&& field) {
    field(1, self.time_ns);
    field(2, self.queues);
    field(3, self.threads);
    field(4, self.stacks);
  }
};

}  // namespace jobwake
