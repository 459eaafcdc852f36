// What to do about a diagnosis.
#pragma once

#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

/// One printable sentence or two.
std::string remedy_sentence(const Diagnosis& diagnosis);

}  // namespace jobwake
