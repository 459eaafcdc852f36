// What a process posts on the board for the signal source. None of it waits, locks or allocates.
#pragma once

#include <ucontext.h>

#include "spank_plugin/board/board.hpp"

namespace jobwake::rank {

void post_event(board::Annex& shared, board::Event::Kind kind);

/// Async-signal-safe, and uses no descriptor.
void post_sample(board::Annex& shared, const ucontext_t& context, uint32_t periods);

/// Posts the mappings that this epoch's samples need, if it had any, before they change.
void post_mappings_if_sampled(board::Annex& shared);

/// Around a dlclose.
void begin_unloading(board::Annex& shared);
void end_unloading(board::Annex& shared);

}  // namespace jobwake::rank
