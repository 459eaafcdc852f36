// Records where the rank library has stood aside, and what is lost by that.
#pragma once

#include <map>

#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class AsideProbe final : public Probe {
 public:
  explicit AsideProbe(const ProbeContext& context)
      : shared_(**context.board), table_(context.table), recorder_(context.recorder) {}

  void on_start(Source source) override { by_signal_ = source == Source::signal; }
  void after_survey() override { update(); }
  void on_tasks_ended() override { update(); }

 private:
  struct Filtered {
    uint64_t filter_count = 0;  ///< At the last look.
    bool forbids = false;
  };

  /// Takes what the libraries have posted, and looks for seccomp filters under which they can post nothing.
  void update();
  void take_posts();
  void look_for_filters();
  void note(board::Aside::Reason reason, std::string_view program);

  board::Board& shared_;
  const ProcessTable& table_;
  Recorder& recorder_;
  bool by_signal_ = false;
  std::map<pid_t, Filtered> filtered_;
};

}  // namespace jobwake
