#include "analyzer/diagnose/unmatched.hpp"

#include <bit>

#include "lib/frames/mpi_table.hpp"

namespace jobwake {
namespace {

struct Totals {
  uint64_t count = 0;
  uint64_t tag_sum = 0;

  void add(uint64_t times, uint32_t tag) {
    count += times;
    tag_sum += times * scramble(tag);
  }
  bool operator==(const Totals&) const = default;
};

/// A bit of `choice` stands for each recent message, the lowest for the latest.
std::vector<LoggedMessage> chosen(const MessageFlow& flow, uint32_t choice) {
  std::vector<LoggedMessage> messages;
  for (size_t i = 0; i < flow.recent.size(); ++i) {
    if (choice >> (flow.recent.size() - 1 - i) & 1) messages.push_back(flow.recent[i]);
  }
  return messages;
}

Totals totals_without(const MessageFlow& flow, uint32_t choice) {
  Totals totals{flow.count, flow.tag_sum};
  for (size_t i = 0; i < flow.recent.size(); ++i) {
    if (choice >> (flow.recent.size() - 1 - i) & 1) totals.add(UINT64_MAX, flow.recent[i].tag.value_or(0));
  }
  return totals;
}

}  // namespace

std::optional<Unmatched> find_unmatched(const MessageFlow& sends, const MessageFlow& receives) {
  if (receives.has_any_tag) return std::nullopt;
  const uint32_t all_sends = (1U << sends.recent.size()) - 1;
  std::optional<std::pair<uint32_t, uint32_t>> fewest;
  for (uint32_t of_sends = 0; of_sends <= all_sends; ++of_sends) {
    const Totals sent = totals_without(sends, of_sends);
    for (uint32_t of_receives = 0; of_receives < 1U << receives.recent.size(); ++of_receives) {
      Totals received = totals_without(receives, of_receives);
      // More may have been sent in vain than are kept, in a loop with one tag.
      if (of_sends == all_sends && of_sends != 0 && sent.count > received.count)
        received.add(sent.count - received.count, sends.recent.front().tag.value_or(0));
      const bool is_fewer = !fewest || std::popcount(of_sends) + std::popcount(of_receives) <
                                           std::popcount(fewest->first) + std::popcount(fewest->second);
      if (sent == received && is_fewer) fewest = {of_sends, of_receives};
    }
  }
  if (!fewest) return std::nullopt;
  return Unmatched{chosen(sends, fewest->first), chosen(receives, fewest->second)};
}

std::optional<uint32_t> tag_in_place_of(uint32_t awaited_tag, std::span<const MessageFlow* const> sends,
                                        std::span<const MessageFlow* const> receives) {
  Totals surplus;
  for (const MessageFlow* flow : sends)
    surplus = {surplus.count + flow->count, surplus.tag_sum + flow->tag_sum};
  for (const MessageFlow* flow : receives)
    surplus = {surplus.count - flow->count, surplus.tag_sum - flow->tag_sum};
  surplus.add(1, awaited_tag);
  for (const MessageFlow* flow : sends) {
    const uint32_t tag = flow->recent.empty() ? awaited_tag : flow->recent.back().tag.value_or(awaited_tag);
    if (tag != awaited_tag && static_cast<int64_t>(surplus.count) > 0 &&
        surplus.tag_sum == surplus.count * scramble(tag))
      return tag;
  }
  return std::nullopt;
}

}  // namespace jobwake
