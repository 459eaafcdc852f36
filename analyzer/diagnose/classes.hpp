// Merges ranks that are in the same place.
#pragma once

#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

/// The culprits' classes come first, then the smaller before the larger. Needs the diagnosis's stacks and
/// culprits.
std::vector<RankClass> classify(const std::vector<RankPosition>& ranks, const Diagnosis& diagnosis);

}  // namespace jobwake
