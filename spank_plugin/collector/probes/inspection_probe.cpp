#include "spank_plugin/collector/probes/inspection_probe.hpp"

namespace jobwake {
namespace {

/// `jobwake diagnose` and a failing rank wait a little longer.
constexpr Duration longest_wait_for_inspection = 900ms;
/// When many ranks fail together, the first has seen the queues as they were.
constexpr Duration pause_after_failure = 5s;

}  // namespace

void InspectionProbe::between_rounds(Instant now) {
  inspections_.start_if_stalled(now);
  if (inspections_.collect(now)) scheduler_.write_soon();
}

void InspectionProbe::record_gathered(BellCall& call) {
  const bool is_first_failure = call.has_fatal_failure && scheduler_.last_round() > next_at_failure_;
  if (call.asks_for_looks || is_first_failure) inspect_now();
  if (call.has_fatal_failure) next_at_failure_ = Clock::now() + pause_after_failure;
}

/// One that takes longer is recorded later.
void InspectionProbe::inspect_now() {
  const Instant deadline = Clock::now() + longest_wait_for_inspection;
  inspections_.start_all(Clock::now());
  // Another node may have the step killed meanwhile.
  if (inspections_.under_way()) scheduler_.save(Clock::now());
  scheduler_.sample_while_waiting(deadline, [this](Instant until) {
    inspections_.collect(until);
    return !inspections_.under_way();
  });
}

}  // namespace jobwake
