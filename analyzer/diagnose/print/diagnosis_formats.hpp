// A diagnosis for the terminal, for scripts and for Graphviz.
#pragma once

#include "analyzer/diagnose/diagnosis.hpp"
#include "analyzer/format/json.hpp"

namespace jobwake {

/// The verdict and the next step, then the evidence.
std::string diagnosis_text(const Diagnosis& diagnosis);

/// docs/reference.md lists the keys.
/// Null without a cause.
Json cause_json(const Diagnosis& diagnosis);
std::string diagnosis_json(const Diagnosis& diagnosis);

/// The ranks' call paths merged into one tree, with the ranks that take each edge.
std::string diagnosis_dot(const Diagnosis& diagnosis);

}  // namespace jobwake
