// A stack of a diagnosis as lines of text, with recursion folded.
#pragma once

#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

std::string stack_text(const Diagnosis& diagnosis, const Stack& stack);

}  // namespace jobwake
