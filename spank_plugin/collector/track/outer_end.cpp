#include "spank_plugin/collector/track/outer_end.hpp"
#include "lib/recording/failure_records.hpp"

#include <algorithm>

namespace jobwake {

namespace {

/// A stack with fewer frames is cheap enough to follow for each sample.
constexpr size_t least_deep_frames = 400;
/// Walks may take one part in this many of the time.
constexpr int deep_walk_budget = 500;

}  // namespace

void OuterEnd::learn(const AddressSpace& space, pid_t thread, const Registers& registers,
                     const StackBytes& copy, Unwinder& unwinder) {
  const Instant now = Clock::now();
  if (!is_outdated_ || now < next_walk_) return;
  const Duration cpu_before = read_clock(CLOCK_THREAD_CPUTIME_ID);
  CopiedStack stack(registers[Registers::sp], copy, thread);
  CallPath path;
  const bool is_sound = unwinder.unwind_and_check(space, thread, registers, stack, path, max_unwound_frames);
  next_walk_ =
      std::max(next_walk_, now - 2s) + (read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * deep_walk_budget;
  if (!is_sound) return;
  callers_.clear();
  trusted_depth_ = 0;
  modules_.clear();
  if (path.frames.size() < least_deep_frames) {
    next_walk_ = std::max(next_walk_, now + 250ms);
    return;
  }

  const size_t count = path.frames.size() <= max_path_frames ? path.frames.size() : frames_kept_at_each_end;
  for (size_t i = path.frames.size(); i-- > 0 && callers_.size() < count;) {
    const Unwinder::Visited& visited = unwinder.visited()[i];
    if (!visited.is_return_address) break;
    callers_.push_back({{visited.sp - Registers::return_address_bytes, visited.address}, path.frames[i]});
    const std::shared_ptr<CodeModule>& module = space.find(visited.address - 1)->module;
    if (std::ranges::count(modules_, module) == 0) modules_.push_back(module);
  }
  walked_sp_ = registers[Registers::sp];
  is_outdated_ = callers_.empty();
}

void OuterEnd::read(pid_t thread) {
  LiveStack stack(thread);
  std::vector<Slot> reading(callers_.size());
  // The window on the stack reaches upwards.
  for (size_t depth = callers_.size(); depth-- > 0;) {
    const uint64_t address = callers_[depth].slot.address;
    reading[depth] = {address, stack.word_at(address).value_or(0)};
  }
  // The thread has ended, and its last samples go by the readings before.
  if (reading.front().word == 0) return;

  const size_t unchanged = std::ranges::mismatch(reading, reading_).in1 - reading.begin();
  const size_t as_walked =
      std::ranges::mismatch(reading, callers_, {}, {}, &Caller::slot).in1 - reading.begin();
  changes_.push_back(unchanged < std::min(reading.size(), reading_.size()) ? unchanged : no_change);
  if (changes_.size() > kept_readings) changes_.pop_front();
  const size_t lasting = lasting_depth();
  trusted_depth_ = std::min({unchanged, as_walked, lasting});
  is_outdated_ |= as_walked < std::min(callers_.size(), lasting);

  function_below_.reset();
  if (trusted_depth_ < std::min(reading.size(), reading_.size()))
    function_below_ =
        function_around(callers_[trusted_depth_], {reading[trusted_depth_], reading_[trusted_depth_]});
  reading_ = std::move(reading);
  read_before_ = std::exchange(read_last_, Clock::now());
}

/// What has changed in one of the last three readings, or in more than two of all, may have changed and
/// changed back between two.
size_t OuterEnd::lasting_depth() const {
  constexpr size_t few = 3;
  std::vector<size_t> depths(changes_.rbegin(), changes_.rend());
  depths.resize(kept_readings, no_change);
  const size_t lately = std::ranges::min(std::span(depths).first(few));
  std::ranges::sort(depths);
  return std::min(lately, depths[few - 1]);
}

/// Where the calls begin to differ, they mostly differ within one function.
std::optional<Frame> OuterEnd::function_around(const Caller& caller, std::array<Slot, 2> found) {
  const std::optional<ElfFunction> function = caller.frame.module->function_at(caller.frame.address);
  const auto is_within = [&](const Slot& slot) {
    return slot.address == caller.slot.address &&
           function->range.contains(caller.frame.address + (slot.word - caller.slot.word));
  };
  if (!function || !std::ranges::all_of(found, is_within)) return std::nullopt;
  return Frame{caller.frame.module, function->range.start};
}

void OuterEnd::complete(CallPath& path, uint64_t sp, Instant time) {
  // Another stack of the same thread, as a coroutine's, lies far from this one.
  constexpr uint64_t most_growth = 64;
  const uint64_t top = callers_.front().slot.address;
  if (time < read_before_ || trusted_depth_ == 0) return;
  if (top - sp > most_growth * (top - walked_sp_)) {
    is_outdated_ = true;
    return;
  }
  const uint64_t slot = sp - Registers::return_address_bytes;
  const auto trusted = std::span(callers_).first(trusted_depth_);
  const auto below =
      std::ranges::partition_point(trusted, [&](const Caller& caller) { return caller.slot.address > slot; });
  if (below == trusted.end()) {
    path.frames.push_back(omitted_frames);
    if (function_below_) path.frames.push_back(*function_below_);
  } else if (below->slot.address != slot || below->frame != path.frames.back()) {
    is_outdated_ = true;
    return;
  }
  for (auto caller = below; caller != trusted.begin();) path.frames.push_back((--caller)->frame);
  path.complete = true;
}

}  // namespace jobwake
