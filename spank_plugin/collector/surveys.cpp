#include "spank_plugin/collector/surveys.hpp"

#include "spank_plugin/collector/track/survey.hpp"

namespace jobwake {
namespace {

constexpr Duration usual_survey_interval = 450ms;
constexpr Duration longest_survey_interval = 3s;
/// Surveys may take one part in this many of the time of the step's CPUs.
constexpr int survey_budget = 700;

}  // namespace

void Surveys::run(Instant now) {
  constexpr uint64_t notable_growth_kib = 16384;
  const Duration cpu_before = read_clock(CLOCK_THREAD_CPUTIME_ID);
  const uint64_t before_kib = std::exchange(rss_kib_, survey(table_, recorder_, by_signal_));
  for (const auto& probe : probes_) probe->after_survey();
  // A job that grows fast may not live to see the next survey.
  const bool growing = rss_kib_ > before_kib + std::max(notable_growth_kib, before_kib / 16);
  const Duration affordable = (read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * survey_budget / cpu_count_;
  const Duration interval = std::clamp(affordable, usual_survey_interval, longest_survey_interval);
  next_ = growing ? now : now + std::min((now - started_) / 4, interval);
}

}  // namespace jobwake
