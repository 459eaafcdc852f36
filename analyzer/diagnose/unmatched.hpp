// Finds the messages between two ranks that have no counterpart, from their counts and the sums of their
// tags. So it also finds a small message, whose send has long returned.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lib/recording/mpi_records.hpp"

namespace jobwake {

struct Unmatched {
  std::vector<LoggedMessage> sends;
  std::vector<LoggedMessage> receives;
};

/// Empty if their last few messages do not explain the difference.
std::optional<Unmatched> find_unmatched(const MessageFlow& sends, const MessageFlow& receives);

/// For a receive from any rank that has not ended: the tag of the messages that have come in its place, if
/// they all have the same. The flows are all those to the receiver, and all of the receiver's.
std::optional<uint32_t> tag_in_place_of(uint32_t awaited_tag, std::span<const MessageFlow* const> sends,
                                        std::span<const MessageFlow* const> receives);

}  // namespace jobwake
