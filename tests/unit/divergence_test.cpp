// Mismatches among made-up collective calls and messages.

#include <fmt/format.h>
#include <random>

#include "analyzer/account/mpi/mismatches.hpp"
#include "analyzer/diagnose/unmatched.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {
namespace {

using Calls = std::vector<CollectiveCall>;

/// `has_room` says that each root and size gets a variant of its own.
History history_of(const Calls& calls, bool has_room) {
  constexpr size_t recent_count = 32;
  History history{.sites = {{0, 10}, {2, 11}, {6, 12}}};
  CollectiveHistory& kept = history.calls;
  for (CollectiveCall call : calls) {
    call.number = ++kept.count;
    kept.roots.add(Moments::of(call.number), call.root);
    kept.sizes.add(Moments::of(call.number), static_cast<int64_t>(call.bytes));
    const auto has_values = [&](const CollectiveVariant& each) {
      return each.first.root == call.root && each.first.bytes == call.bytes;
    };
    auto variant = std::ranges::find_if(kept.variants, [&](const CollectiveVariant& each) {
      return each.first.site == call.site && each.first.operation == call.operation &&
             (!has_room || has_values(each));
    });
    if (variant == kept.variants.end()) variant = kept.variants.insert(variant, {call});
    variant->last_number = call.number;
    variant->calls.add(Moments::of(call.number));
    variant->varies |= !has_values(*variant);
    if (calls.size() - call.number < recent_count) kept.recent.push_back(call);
  }
  return history;
}

Calls random_calls(std::mt19937& random) {
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  Calls calls(200 + below(2000));
  for (CollectiveCall& call : calls) call = {0, below(3), below(2), below(3), uint64_t{8} * below(3)};
  return calls;
}

MessageFlow flow_of(const std::vector<uint32_t>& tags) {
  MessageFlow flow{.count = tags.size()};
  for (const uint32_t tag : tags) {
    flow.tag_sum += scramble(tag);
    flow.recent.push_back({tag});
    if (flow.recent.size() > 4) flow.recent.erase(flow.recent.begin());
  }
  return flow;
}

}  // namespace

TEST(Divergence, OfOneCallAnywhereInALongRunIsFoundByItsNumber) {
  std::mt19937 random(18);
  for (int round = 0; round < 400; ++round) {
    const Calls calls = random_calls(random);
    Calls other = calls;
    const size_t index = random() % calls.size();
    const auto way = static_cast<DiffersIn>(round % 4);
    CollectiveCall& odd = other[index];
    if (way == DiffersIn::call) odd.site = (odd.site + 1) % 3;
    if (way == DiffersIn::root) odd.root = (odd.root + 1) % 3;
    if (way == DiffersIn::op) odd.operation = 1 - odd.operation;
    if (way == DiffersIn::size) odd.bytes = (odd.bytes + 8) % 24;
    // One rank may be some calls ahead.
    other.insert(other.end(), calls.begin(), calls.begin() + round % 30);
    const Divergence found =
        first_divergence(history_of(calls, round % 3 == 0), history_of(other, round % 5 == 0))
            .value_or(Divergence());
    ASSERT_EQ(found.number, index + 1) << round;
    ASSERT_EQ(found.in, way) << round;
  }
}

TEST(Divergence, IsNeverFoundBetweenARunAndItsBeginning) {
  std::mt19937 random(19);
  for (int round = 0; round < 400; ++round) {
    const Calls calls = random_calls(random);
    const Calls beginning(
        calls.begin(), calls.end() - static_cast<ptrdiff_t>(random() % (round % 2 == 0 ? 40 : calls.size())));
    ASSERT_FALSE(first_divergence(history_of(calls, round % 3 == 0), history_of(beginning, round % 5 == 0)))
        << round;
  }
}

TEST(Divergence, OfSeveralCallsNeverNamesOneThatAgrees) {
  std::mt19937 random(20);
  for (int round = 0; round < 400; ++round) {
    const Calls calls = random_calls(random);
    Calls other = calls;
    for (int change = 0; change < 3; ++change)
      std::swap(other[random() % other.size()], other[random() % other.size()]);
    const uint64_t number =
        first_divergence(history_of(calls, true), history_of(other, false)).value_or(Divergence()).number;
    ASSERT_TRUE(number == 0 || calls[number - 1] != other[number - 1]) << round;
  }
}

TEST(UnmatchedMessages, AreThoseWithoutACounterpartInAnyOrder) {
  const auto tags_of = [](const std::vector<uint32_t>& sent, const std::vector<uint32_t>& received) {
    const std::optional<Unmatched> found = find_unmatched(flow_of(sent), flow_of(received));
    std::string text = found ? "" : "unknown";
    for (const LoggedMessage& each : found.value_or(Unmatched()).sends)
      text += fmt::format("s{}", each.tag.value_or(0));
    for (const LoggedMessage& each : found.value_or(Unmatched()).receives)
      text += fmt::format("r{}", each.tag.value_or(0));
    return text;
  };
  EXPECT_EQ(tags_of({1, 2, 3, 4, 5, 6}, {6, 5, 4, 3, 2, 1}), "");
  EXPECT_EQ(tags_of({1, 2, 3, 4, 5, 7}, {1, 2, 3, 4, 5, 8}), "s7r8");
  EXPECT_EQ(tags_of({1, 1}, {1, 1, 1}), "r1");
  EXPECT_EQ(tags_of({7, 7, 7, 7, 7, 7, 7}, {8}), "s7s7s7s7r8");
  EXPECT_EQ(tags_of({9, 2, 3, 4, 5, 6}, {2, 3, 4, 5, 6}), "unknown");
}

}  // namespace jobwake::test
