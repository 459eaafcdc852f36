#include "spank_plugin/collector/record/failure_log.hpp"

#include <algorithm>
#include <cstddef>
#include <set>
#include <tuple>

namespace jobwake {
namespace {

constexpr ptrdiff_t max_failures_per_rank = 8;
constexpr size_t max_ranks_with_like_words = 4;
constexpr ptrdiff_t max_failures_with_words = 24;
/// Ranks that fail so far apart may do so for different reasons.
constexpr uint64_t same_event_us = 30'000'000;

bool has_words(const Failure& failure) {
  const LastWords& words = failure.words;
  return !words.earlier_errors.empty() || !words.errors.empty() || !words.output.empty();
}

void make_room_in_rank(std::vector<Failure>& failures, uint32_t rank) {
  if (std::ranges::count(failures, rank, &Failure::rank) < max_failures_per_rank) return;
  const auto worth = [&](const Failure& each) {
    const bool is_unexpected =
        each.role == FailureRole::own && each.started_by.expectation == Expectation::none;
    return std::tuple(each.rank != rank, each.kind != Failure::Kind::exit, is_unexpected);
  };
  // The latest few may be the chain of wrappers that the next failure completes.
  constexpr ptrdiff_t spared = 3;
  failures.erase(std::ranges::min_element(failures.begin(), failures.end() - spared, {}, worth));
}

/// When many ranks fail alike, a few speak for all.
bool is_said_already(const std::vector<Failure>& failures, const Failure& failure) {
  std::set<uint32_t> ranks;
  for (const Failure& each : failures) {
    const bool is_alike =
        each.cause_kind == failure.cause_kind && each.time_us + same_event_us > failure.time_us;
    if (each.rank != failure.rank && is_alike && has_words(each)) ranks.insert(each.rank);
  }
  return ranks.size() >= max_ranks_with_like_words;
}

}  // namespace

void keep_failure(std::vector<Failure>& failures, Failure failure) {
  std::erase_if(failures, [&](const Failure& each) { return each.process == failure.process; });
  make_room_in_rank(failures, failure.rank);
  if (is_said_already(failures, failure)) failure.words = {};
  if (std::ranges::count_if(failures, has_words) >= max_failures_with_words)
    std::ranges::find_if(failures, has_words)->words = {};
  failures.push_back(std::move(failure));
}

}  // namespace jobwake
