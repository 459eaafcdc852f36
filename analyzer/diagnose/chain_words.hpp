// Tells a wait that has been followed to its end, and what to do about it.
#pragma once

#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

/// The line that a reader should look at.
StackId place_of_cause(const WaitChain& chain);

/// Of the diagnosis's chain; empty if it has none, or one that adds nothing to where the rank is blocked.
std::string chain_sentence(const Diagnosis& diagnosis);
std::optional<Cause> cause_of_chain(const Diagnosis& diagnosis);

}  // namespace jobwake
