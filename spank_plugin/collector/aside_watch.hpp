// Records where the rank library has stood aside, and what is lost by that.
#pragma once

#include <map>

#include "spank_plugin/board/board.hpp"
#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {

class AsideWatch {
 public:
  AsideWatch(board::Board& shared, const ProcessTable& table, Recorder& recorder)
      : shared_(shared), table_(table), recorder_(recorder) {}

  /// Takes what the libraries have posted, and looks for seccomp filters under which they can post nothing.
  void update();

 private:
  struct Filtered {
    uint64_t filter_count = 0;  ///< At the last look.
    bool forbids = false;
  };

  void take_posts();
  void look_for_filters();
  void note(board::Aside::Reason reason, std::string_view program);

  board::Board& shared_;
  const ProcessTable& table_;
  Recorder& recorder_;
  std::map<pid_t, Filtered> filtered_;
};

}  // namespace jobwake
