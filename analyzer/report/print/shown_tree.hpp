// The part of a call tree that fits a page.
#pragma once

#include "analyzer/account/profile.hpp"

namespace jobwake {

struct ShownTree {
  std::vector<uint32_t> nodes;        ///< The profile's, each after its caller. The first is the root.
  std::vector<uint32_t> parents;      ///< Indices into `nodes`, as are the next.
  std::vector<uint32_t> bin_of_node;  ///< Itself, or the nearest caller that is shown.
  std::vector<uint32_t> bin_of_spot;
  size_t left_out = 0;  ///< For lack of room, or of time.
};

/// It starts at main, and ends at calls of MPI and CUDA.
ShownTree shown_tree(const Profile& profile, double min_share);

/// The node with the most time that is called from a line, or else is of its function; the root if none is.
uint32_t node_at(const Profile& profile, uint32_t location);

}  // namespace jobwake
