// The call paths of a diagnosis's classes, merged into one tree of labels.
#pragma once

#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

struct MergedFrame {
  size_t parent = 0;
  std::vector<std::string> label;
  std::vector<uint32_t> ranks;
  bool has_culprit = false;
};

/// A parent comes before its children. The first is the job itself.
std::vector<MergedFrame> merged_tree(const Diagnosis& diagnosis);

/// The ranks that take a frame's branch; empty if they are all of its parent's.
std::string branch_words(const std::vector<MergedFrame>& frames, const MergedFrame& frame);

}  // namespace jobwake
