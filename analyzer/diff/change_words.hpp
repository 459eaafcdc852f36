// How the changes between two jobs are written for people.
#pragma once

#include <string>
#include <utility>

#include "analyzer/diff/difference.hpp"

namespace jobwake {

/// In the later job, if that has it.
std::pair<const Profile&, uint32_t> latest_line(const Difference& difference, const SharedFrame& frame);

/// As in "solve < step < main".
std::string path_words(const Difference& difference, const PathChange& change, size_t most_frames);
/// With its sign.
std::string change_text(double microseconds);
std::string difference_sentence(const Difference& difference);

}  // namespace jobwake
