// The signal source in the collector: reads what the rank library has posted on the board.
#pragma once

#include "spank_plugin/board/shared_board.hpp"
#include "spank_plugin/collector/sources/signal/epoch_mappings.hpp"
#include "spank_plugin/collector/track/sample.hpp"

namespace jobwake {

class SignalSource final : public SampleSource {
 public:
  explicit SignalSource(const SharedBoard& shared) : shared_(shared) {}

  uint64_t drain(Instant until, ProcessTable& table, std::vector<Sample>& samples) override;
  void release() override;
  Duration tick() const override;

 private:
  /// Of one process between two execs.
  using Program = std::pair<uint32_t, uint32_t>;
  struct Pending {
    size_t sample;
    Program program;
    std::optional<uint32_t> epoch;
  };

  void apply_event(const board::Event& event, ProcessTable& table);
  void apply_slot(uint32_t place, ProcessTable& table, std::vector<Sample>& samples);
  void refresh_mappings(ProcessTable& table);

  const SharedBoard& shared_;
  std::vector<uint32_t> slots_in_use_;
  std::vector<Pending> pending_;
  std::map<Program, EpochMappings> mappings_;
};

}  // namespace jobwake
