// Turns the notices of failing processes into records, each with its exact stack.
#pragma once

#include "spank_plugin/board/board.hpp"
#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {

class FailureWatch {
 public:
  FailureWatch(board::Board& shared, ProcessTable& table, Recorder& recorder)
      : shared_(shared), table_(table), recorder_(recorder) {}

  /// Takes up the notices that have been posted. False if there are none.
  bool gather();
  /// Once the table knows of everything that happened before `gather`. True if one has crashed, or
  /// takes an MPI program with it.
  bool record(Unwinder& unwinder);
  /// Lets the processes go on to their end, which may be the collector's too.
  void answer();

 private:
  bool record(board::Notice& posted, Unwinder& unwinder);

  board::Board& shared_;
  ProcessTable& table_;
  Recorder& recorder_;
  std::vector<uint32_t> places_;
};

}  // namespace jobwake
