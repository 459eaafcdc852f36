#include "spank_plugin/collector/probes/costs/trend_probe.hpp"

namespace jobwake {

TrendProbe::Sums& TrendProbe::epoch_at(Instant time) {
  const uint64_t time_us = recorder_.offset_us(time);
  for (; time_us / epoch_us_ >= max_epochs; epoch_us_ *= 2) {
    std::vector<Sums> longer((epochs_.size() + 1) / 2);
    for (size_t i = 0; i < epochs_.size(); ++i) {
      Sums& sums = longer[i / 2];
      for (const auto& [path, path_us] : epochs_[i].time_us) sums.time_us[path] += path_us;
      sums.collective_calls += epochs_[i].collective_calls;
      sums.write_calls += epochs_[i].write_calls;
    }
    epochs_ = std::move(longer);
  }
  epochs_.resize(std::max<size_t>(epochs_.size(), time_us / epoch_us_ + 1));
  return epochs_[time_us / epoch_us_];
}

void TrendProbe::on_samples(std::span<const Sample> samples) {
  const uint64_t period_us = recorder_.progress().sample_period_ns / 1000;
  for (const Sample& sample : samples) {
    if (sample.recorded_path >= first_path && recorder_.is_of_a_rank(sample.thread->process->id))
      epoch_at(sample.time).time_us[sample.recorded_path] += sample.periods * period_us;
  }
}

void TrendProbe::on_look(const LiveThread& thread, const LookedAt& found) {
  if (!thread.log.record().main || !recorder_.is_of_a_rank(thread.process->id)) return;
  Sums& sums = epoch_at(thread.watch.last_look());
  sums.write_calls += found.write_calls;
  if (found.earlier_us > 0) sums.time_us[found.earlier_path] += found.earlier_us;
  if (found.wait) sums.time_us[found.wait->path] += found.wait->time_us;
}

void TrendProbe::thin_out(Sums& sums) const {
  constexpr uint64_t most_paths = 100;
  const PathTable& paths = recorder_.paths();
  uint64_t all_us = 0;
  for (const auto& [path, time_us] : sums.time_us) all_us += time_us;
  const auto is_light = [&](uint64_t time_us) { return time_us * most_paths < all_us; };

  // By caller and function, the light paths' time and one of them. Callees come after their callers.
  using Function = std::pair<uint32_t, uint64_t>;
  std::map<Function, std::pair<uint32_t, uint64_t>, std::greater<>> light;
  const auto put_aside = [&](uint32_t path, uint64_t time_us) {
    auto& [one_path, sum_us] = light[{paths.parent(path), paths.function_key(path)}];
    one_path = one_path == 0 ? path : std::min(one_path, path);
    sum_us += time_us;
  };
  for (const auto& [path, time_us] : std::exchange(sums.time_us, {})) {
    if (path < first_path) continue;
    if (is_light(time_us)) {
      put_aside(path, time_us);
    } else {
      sums.time_us[path] = time_us;
    }
  }
  while (!light.empty()) {
    const auto entry = light.extract(light.begin());
    const auto [path, time_us] = entry.mapped();
    const uint32_t caller = entry.key().first;
    // An MPI call that became its caller's own time would pass for work.
    if (!is_light(time_us) || paths.activity(caller) != paths.activity(path)) {
      sums.time_us[path] += time_us;
    } else if (caller >= first_path) {
      put_aside(caller, time_us);
    }
  }
}

void TrendProbe::record() {
  Trend trend{epoch_us_};
  for (Sums& sums : epochs_) {
    thin_out(sums);
    Epoch& epoch = trend.epochs.emplace_back(Epoch{{}, sums.collective_calls, sums.write_calls});
    for (const auto& [path, time_us] : std::map(sums.time_us.begin(), sums.time_us.end()))
      epoch.time_us.add(path, time_us);
  }
  recorder_.costs().set(std::move(trend));
  recorded_until_us_ = recorder_.offset_us(scheduler_.last_round());
}

void TrendProbe::between_rounds(Instant now) {
  epoch_at(now).collective_calls += recorder_.costs().take_collective_calls();
  constexpr uint64_t least_interval_us = 2'000'000;
  if (recorder_.offset_us(now) >= recorded_until_us_ + std::max(epoch_us_, least_interval_us)) record();
}

}  // namespace jobwake
