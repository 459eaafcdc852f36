// Takes what the GPU tracers post on the board, and records it.
#pragma once

#include <bitset>

#include "spank_plugin/board/shared_board.hpp"
#include "spank_plugin/collector/probes/gpu/code_keeper.hpp"
#include "spank_plugin/collector/track/process_table.hpp"
#include "spank_plugin/protocol/trace_messages.hpp"

namespace jobwake {

class TraceInbox {
 public:
  TraceInbox(const SharedBoard& shared, uint64_t max_cubin_bytes, ProcessTable& table, Recorder& recorder,
             CodeKeeper& keeper);

  std::vector<uint32_t> full_places() const;
  /// Takes the parcels that were found before the table was last brought up to date, so that it knows their
  /// processes and code. It must still have the processes that have just ended.
  void drain(const std::vector<uint32_t>& places);

 private:
  /// What one program's tracer has said so far.
  struct Sender {
    std::shared_ptr<LiveProcess> process;
    PythonThread python;
    uint32_t next_parcel = 0;
    std::string unread;
    std::vector<uint32_t> paths{0};
    std::vector<uint32_t> names{0};
  };

  /// False unless it is the next of a known sender.
  bool take(const board::Parcel& parcel);
  void read_messages(Sender& sender);
  void record(Sender& sender, TraceMessage message);
  uint32_t path_id(Sender& sender, const TracedPath& traced);

  const SharedBoard& shared_;
  const uint64_t max_message_bytes_;
  ProcessTable& table_;
  Recorder& recorder_;
  CodeKeeper& keeper_;
  std::map<pid_t, Sender> senders_;
  std::bitset<board::max_parcels> put_off_;
};

}  // namespace jobwake
