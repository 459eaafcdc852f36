// Turns a recording into the bytes of a file, or of an addition to one.
#pragma once

#include <string>

#include "lib/recording/recording.hpp"

namespace jobwake {

/// A whole file. The most valuable records come first and in frames of their own, so that a cut or a
/// damaged block costs little.
std::string encode_snapshot(Recording recording);

/// What to append to a file so that it also holds `changes`.
std::string encode_journal_entry(Recording changes);

}  // namespace jobwake
