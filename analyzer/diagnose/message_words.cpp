#include "analyzer/diagnose/message_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "analyzer/account/mpi/mismatch_words.hpp"
#include "analyzer/diagnose/words.hpp"
#include "analyzer/format/amounts.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

std::string wait_words(const RankMessage& step) {
  const PendingMessage& message = step.message;
  if (!step.collective.empty())
    return fmt::format("{} waits for {} in {} ({})", step.rank, peer_text(message), step.collective,
                       communicator_text(message));
  return fmt::format("{} waits to {} {} ({}, {})", step.rank, message.is_send ? "send to" : "receive from",
                     peer_text(message), tag_text(message), communicator_text(message));
}

std::string abandoned_line(const RankMessage& step) {
  return fmt::format("Rank {}, but {} called MPI_Finalize.", wait_words(step),
                     step.message.peer ? "that rank has" : "all others have");
}

std::string cycle_line(const WaitCycle& cycle) {
  constexpr size_t most_steps = 3;
  std::vector<std::string> ranks;
  std::vector<std::string> steps;
  for (const RankMessage& step : std::span(cycle).first(std::min(cycle.size(), most_steps))) {
    ranks.push_back(std::to_string(step.rank));
    steps.push_back("rank " + wait_words(step));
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
  // The first lines have told it, and the rest follows from it.
  if (diagnosis.hang_mismatch) return lines;
  add(diagnosis.wait_cycles, cycle_line, "more cycle");
  add(diagnosis.abandoned, abandoned_line, "more such rank");
  add(diagnosis.near_misses, near_miss_line, "more such pair");
  // A rank that fails or is caught in a cycle leaves out calls as a matter of course.
  const bool excuses_missing = diagnosis.failure || !lines.empty();
  const auto mismatch = std::ranges::find_if(diagnosis.mismatches, [&](const Mismatch& each) {
    return each.differs_in != DiffersIn::missing || !excuses_missing;
  });
  if (mismatch != diagnosis.mismatches.end()) {
    lines.push_back(fmt::format(
        "Mismatched collectives{}: {}. {}", diagnosis.failure ? "" : ", so the results may be wrong",
        mismatched_call_words(*mismatch, diagnosis.names), parties_sentence(*mismatch, diagnosis.names)));
  }
  return lines;
}

}  // namespace jobwake
