#include "analyzer/account/ending/common_clock.hpp"

#include <algorithm>

namespace jobwake {
namespace {

constexpr int64_t usual_launch_spread_us = 100'000;
/// Slurm's default MessageTimeout.
constexpr int64_t longest_launch_spread_us = 10'000'000;
constexpr int64_t least_doubt_us = 10'000;
constexpr int64_t end_spread_us = 500'000;

/// A forged time must not overflow the sums.
int64_t signed_time(uint64_t time_us) { return static_cast<int64_t>(std::min(time_us, uint64_t{1} << 58)); }

int64_t median_of(const Files& files, uint64_t (*measure)(const NodeRecording&)) {
  std::vector<int64_t> values;
  for (const NodeRecording* file : files) values.push_back(signed_time(measure(*file)));
  const auto middle = values.begin() + static_cast<ptrdiff_t>((values.size() - 1) / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

uint64_t start_of(const NodeRecording& file) { return file.step.started_unix_us; }

/// Without the time that its tasks took to die, which differs with their memory.
uint64_t length_of(const NodeRecording& file) {
  uint64_t time_us = file.unfinished() ? file.progress.recorded_until_us : 0;
  for (const TaskExit& exit : file.exits) time_us = std::max(time_us, file.death_us(exit));
  return time_us;
}

}  // namespace

uint64_t last_time_us(const NodeRecording& file) {
  uint64_t time_us = file.unfinished() ? file.progress.recorded_until_us : 0;
  for (const TaskExit& exit : file.exits) time_us = std::max(time_us, exit.time_us);
  return time_us;
}

CommonClock::CommonClock(const Files& files) {
  std::map<std::string, Files> steps;
  for (const NodeRecording* file : files) steps[file->step.id].push_back(file);
  for (const auto& [id, nodes] : steps) {
    const int64_t usual_start = median_of(nodes, start_of);
    // That of the nodes whose start is beyond doubt.
    Files punctual;
    std::ranges::copy_if(nodes, std::back_inserter(punctual), [&](const NodeRecording* file) {
      return std::abs(signed_time(start_of(*file)) - usual_start) <= usual_launch_spread_us;
    });
    const int64_t usual_length = median_of(punctual, length_of);
    for (const NodeRecording* file : nodes) {
      const int64_t late = signed_time(start_of(*file)) - usual_start;
      const int64_t shorter = usual_length - signed_time(length_of(*file));
      const bool launched_so = std::abs(late) <= usual_launch_spread_us ||
                               std::abs(late - shorter) < std::min(end_spread_us, std::abs(late) / 2);
      const int64_t doubt = least_doubt_us + std::min(std::abs(late), usual_launch_spread_us) / 2;
      const bool may_be_launch = !launched_so && std::abs(late) <= longest_launch_spread_us;
      origins_[file] = {usual_start + (launched_so ? late : 0), doubt,
                        doubt + (may_be_launch ? std::abs(late) : 0)};
    }
  }
}

int64_t CommonClock::common(const NodeRecording& file, uint64_t time_us) const {
  return origins_.at(&file).unix_us + signed_time(time_us);
}

uint64_t CommonClock::local(const NodeRecording& file, int64_t common_us) const {
  return std::max<int64_t>(0, common_us - origins_.at(&file).unix_us);
}

}  // namespace jobwake
