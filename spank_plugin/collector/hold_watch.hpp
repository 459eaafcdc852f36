// Records which ranks are held, for `jobwake attach`, and tells the user of those that cannot be.
#pragma once

#include <set>

#include "spank_plugin/board/board.hpp"
#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {

class HoldWatch {
 public:
  HoldWatch(const board::Board& shared, Recorder& recorder) : shared_(shared), recorder_(recorder) {}

  /// True if a rank has been held or released since the last call.
  bool update(const ProcessTable& table);
  /// Notes the chosen tasks whose program never came to be held.
  void finish();

 private:
  void check_program(const LiveProcess& process);

  const board::Board& shared_;
  Recorder& recorder_;
  std::map<uint32_t, bool> released_by_rank_;
  std::set<std::pair<uint32_t, std::string>> checked_programs_;
  std::set<uint32_t> told_ranks_;
};

}  // namespace jobwake
