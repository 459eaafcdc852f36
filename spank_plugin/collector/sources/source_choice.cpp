#include "spank_plugin/collector/sources/source_choice.hpp"

#include "lib/sys/error.hpp"
#include "spank_plugin/collector/sources/signal/signal_source.hpp"

namespace jobwake {

bool SourceChoice::map_rings(bool has_other_source) {
  try {
    const std::vector<Ring> ballast = allowance_.fill();
    perf_->map_rings(ring_total_bytes_);
  } catch (const std::system_error&) {
    if (has_other_source) return false;
    // Perf was asked for, and only the allowance has room for it.
    perf_->map_rings(ring_total_bytes_);
  }
  return true;
}

ChosenSource SourceChoice::choose(const Sampling& sampling, const std::optional<SharedBoard>& board,
                                  Progress& progress) {
  progress.sample_period_ns = sampling.period_ns;
  const bool may_use_signal = sampling.source != Source::perf && board;
  const bool uses_perf = sampling.source != Source::signal && map_rings(may_use_signal);
  allowance_ = {};
  if (uses_perf) {
    progress.source = "perf";
    progress.kernel_time_sampled = sampling.includes_kernel;
    return {Source::perf, std::move(perf_)};
  }
  perf_.reset();
  if (!board) fail("the signal source needs the rank library and its shared memory");
  progress.source = "signal";
  progress.kernel_time_sampled = true;
  return {Source::signal, std::make_unique<SignalSource>(*board)};
}

}  // namespace jobwake
