// Keeps a copy of the last that the process has written to its standard streams. It takes no lock and makes
// no system call.
#pragma once

#include <cstddef>

#include "spank_plugin/board/words.hpp"

namespace jobwake::rank {

/// `descriptor` is that of standard output or standard error.
void note_words(int descriptor, const char* bytes, size_t size);
void note_text(int descriptor, const char* text);

/// Null unless this process itself has written some.
const board::Words* own_words();
bool has_error_words();
uint64_t own_word_bytes();

}  // namespace jobwake::rank
