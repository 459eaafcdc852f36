// How the places, states and signals of a diagnosis are written for people.
#pragma once

#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

std::string_view thread_state_name(ThreadState state);
std::string_view rank_status_name(RankStatus status);

/// "Rank 3 on n4", or "Ranks 1-2 on n[2-3]".
std::string ranks_text(const std::vector<uint32_t>& ranks, const std::string& nodes);

/// As users know its function.
std::string frame_name(const Diagnosis& diagnosis, uint32_t location);
/// The program's own function and line; empty if the stack has none.
std::string own_place(const Diagnosis& diagnosis, const Stack& stack);
/// As in "in solve (a.c:3)" and "in memcpy, from solve (a.c:3)".
std::string place_phrase(const Diagnosis& diagnosis, const Stack& stack);
/// As in "blocked in read(), from load (io.c:8)" and "computing in solve (a.c:3)".
std::string activity_phrase(const Diagnosis& diagnosis, const ThreadPosition& thread);

}  // namespace jobwake
