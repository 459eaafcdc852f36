#include "spank_plugin/collector/record/thread_log.hpp"

#include <algorithm>
#include <numeric>

namespace jobwake {
namespace {

/// A busy thread changes its path at every sample. Keeping one a second makes the history reach back
/// to before a job's teardown.
constexpr uint64_t history_spacing_us = 1'000'000;

}  // namespace

void AmountsByPath::add(uint32_t path, uint64_t amount) {
  const uint32_t position = positions_.intern(path, [&] {
    entries_.push_back({path});
    return entries_.size() - 1;
  });
  Entry& entry = entries_[position];
  entry.amount += amount;
  if (!std::exchange(entry.changed, true)) changed_.push_back(position);
}

void AmountsByPath::absorb(const AmountsByPath& other) {
  for (const Entry& entry : other.entries_) add(entry.path, entry.amount);
}

PathAmounts AmountsByPath::take(Extent extent) {
  if (extent == Extent::everything) {
    changed_.resize(entries_.size());
    std::iota(changed_.begin(), changed_.end(), 0);
  }
  std::ranges::sort(changed_, [&](uint32_t a, uint32_t b) { return entries_[a].path < entries_[b].path; });
  PathAmounts amounts;
  for (const uint32_t position : std::exchange(changed_, {})) {
    entries_[position].changed = false;
    amounts.add(entries_[position].path, entries_[position].amount);
  }
  return amounts;
}

void ThreadLog::sight(uint32_t path, uint64_t time_us) {
  changed_ = true;
  if (history_.empty()) {
    history_.push_back({.path = incomplete_root, .opened_us = time_us});
  } else if (time_us < history_.back().seen_us) {
    return;
  } else if (path != history_.back().path && time_us - history_.back().opened_us >= history_spacing_us) {
    if (history_.size() == history_length) history_.erase(history_.begin());
    history_.push_back(history_.back());
    ++history_.back().serial;
    history_.back().opened_us = time_us;
  }
  Stay& stay = history_.back();
  stay.path = path;
  stay.seen_us = time_us;
}

void ThreadLog::absorb(const ThreadLog& other) {
  Thread& sum = change();
  const Thread& more = other.record_;
  sum.times += more.times;
  sum.read_bytes += more.read_bytes;
  sum.written_bytes += more.written_bytes;
  sum.reads += more.reads;
  sum.writes += more.writes;
  sum.folded += more.folded + 1;
  samples_.absorb(other.samples_);
  blocked_us_.absorb(other.blocked_us_);
  history_.clear();
}

void ThreadLog::write(Recording& recording, Extent extent) {
  if (!std::exchange(changed_, false) && extent == Extent::changes) return;
  recording.threads.push_back(record_);
  if (record_.folded == 0) recording.threads.back().standings = standstill_.standings();
  ThreadWeights weights{record_.id, samples_.take(extent), blocked_us_.take(extent)};
  if (weights.samples.size() + weights.blocked_us.size() > 0) recording.weights.push_back(std::move(weights));
  for (const Stay& stay : history_) {
    if (stay.serial < first_unwritten_serial_ && extent == Extent::changes) continue;
    recording.sightings.push_back({record_.id, stay.serial, stay.path, stay.seen_us});
  }
  // The latest stay is still changing.
  if (!history_.empty()) first_unwritten_serial_ = history_.back().serial;
}

}  // namespace jobwake
