// Posts the notices of guests on the board, under their real ids, as they would themselves. See
// board/guest_door.hpp.
#pragma once

#include <thread>

#include "lib/sys/handles.hpp"
#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class GuestProbe final : public Probe {
 public:
  /// Without a socket or a thread to be had, there are no guests.
  explicit GuestProbe(const ProbeContext& context);
  ~GuestProbe() override;

 private:
  void serve(const std::stop_token& stop);
  void post_and_wait(board::Notice& notice, const std::stop_token& stop);

  board::Board& shared_;
  Fd door_;
  std::jthread thread_;
};

}  // namespace jobwake
