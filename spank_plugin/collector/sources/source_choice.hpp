// Chooses where a step's samples come from: perf if its rings can be mapped, and else the signal source.
#pragma once

#include <memory>
#include <optional>

#include "spank_plugin/board/shared_board.hpp"
#include "spank_plugin/collector/sources/perf/perf_source.hpp"
#include "spank_plugin/collector/sources/perf/ring_allowance.hpp"
#include "spank_plugin/protocol/messages.hpp"

namespace jobwake {

struct ChosenSource {
  Source kind;  ///< Never `automatic`.
  std::unique_ptr<SampleSource> samples;
};

class SourceChoice {
 public:
  SourceChoice(RingAllowance allowance, const Settings& settings)
      : allowance_(std::move(allowance)), ring_total_bytes_(size_t{settings.ring_total_mib} << 20) {}

  void add_event(uint32_t cpu, Fd event) { perf_->add_event(cpu, std::move(event)); }

  /// Only once, when all events are added. Describes the source in `progress`, and throws if none works.
  ChosenSource choose(const Sampling& sampling, const std::optional<SharedBoard>& board, Progress& progress);

 private:
  /// False if they do not fit and the other source is to take over.
  bool map_rings(bool has_other_source);

  RingAllowance allowance_;
  size_t ring_total_bytes_;
  std::unique_ptr<PerfSource> perf_ = std::make_unique<PerfSource>();
};

}  // namespace jobwake
