// Where a job's output has the words that a diagnosis quotes.
#pragma once

#include <string>

#include "analyzer/account/ending/step_story.hpp"

namespace jobwake {

/// That of the standard error of the first node to fail; empty if it was no file.
std::string output_file_of(const StepStory& story);

/// The number of the last line that holds the text. It is 0 if none does, or the file is gone or too large.
uint64_t line_in_output(const StepStory& story, const std::string& text);

}  // namespace jobwake
