// The sentences that say who failed first, how and why.
#pragma once

#include <string>
#include <vector>

#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

/// As in "Rank 3 on n4 raised KeyError: 'a', in load (a.py:4).". Empty without a culprit.
std::string culprit_sentence(const Diagnosis& diagnosis);

/// What led to the failure, and what came of it.
std::vector<std::string> sentences_around_failure(const Diagnosis& diagnosis);

std::string late_crash_sentence(const Diagnosis& diagnosis, const LateCrash& crash);

/// As in "solve (a.c:3)" and "line 4 of the job script"; empty if it has no place with a name.
std::string cause_place(const Diagnosis& diagnosis);

}  // namespace jobwake
