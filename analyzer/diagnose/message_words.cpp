#include "analyzer/diagnose/message_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "analyzer/diagnose/words.hpp"
#include "analyzer/format/amounts.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

std::string cycle_line(const WaitCycle& cycle) {
  constexpr size_t most_steps = 3;
  std::vector<std::string> ranks;
  std::vector<std::string> steps;
  for (const auto& [rank, message] : std::span(cycle).first(std::min(cycle.size(), most_steps))) {
    ranks.push_back(std::to_string(rank));
    steps.push_back(fmt::format("rank {} waits to {} {} ({}, {})", rank,
                                message.is_send ? "send to" : "receive from", peer_text(message),
                                tag_text(message), communicator_text(message)));
  }
  if (cycle.size() > most_steps + 1) ranks.emplace_back("...");
  if (cycle.size() > most_steps) {
    ranks.push_back(std::to_string(cycle.back().rank));
    steps.push_back(fmt::format("and so on through {} ranks", count_text(cycle.size())));
  }
  return fmt::format("Deadlock in the cycle {} -> {}: {}.", join(ranks, " -> "), cycle.front().rank,
                     join(steps, "; "));
}

std::string near_miss_line(const NearMiss& miss) {
  const PendingMessage& send = miss.send.message;
  const PendingMessage& receive = miss.receive.message;
  const bool in_tag = send.communicator == receive.communicator;
  return fmt::format(
      "A send and a receive differ only in {}: rank {} sends to rank {} with {}, which expects {}.",
      in_tag ? "tag" : "communicator", miss.send.rank, miss.receive.rank,
      in_tag ? tag_text(send) : communicator_text(send),
      in_tag ? tag_text(receive) : communicator_text(receive));
}

}  // namespace

std::string communicator_text(const PendingMessage& message) {
  return message.communicator_name.empty() ? fmt::format("communicator {}", message.communicator)
                                           : message.communicator_name;
}

std::string peer_text(const PendingMessage& message) {
  if (!message.peer) return "any rank";
  return message.world_peer ? fmt::format("rank {}", *message.world_peer)
                            : fmt::format("its member {}", *message.peer);
}

std::string tag_text(const PendingMessage& message) {
  return message.tag ? fmt::format("tag {}", *message.tag) : "any tag";
}

std::vector<std::string> wait_lines(const Diagnosis& diagnosis) {
  std::vector<std::string> lines;
  const auto add = [&](const auto& all, auto line_of, const char* noun) {
    if (all.empty()) return;
    lines.push_back(line_of(all.front()));
    if (all.size() > 1)
      lines.back() += fmt::format(" See --format json for {}.", count_of(all.size() - 1, noun));
  };
  add(diagnosis.wait_cycles, cycle_line, "more cycle");
  add(diagnosis.near_misses, near_miss_line, "more such pair");
  return lines;
}

}  // namespace jobwake
