#include "analyzer/diagnose/output_file.hpp"

#include <algorithm>

#include "lib/sys/named_file.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

std::string output_file_of(const StepStory& story) {
  const RankEnd* origin = story.end.origin();
  return (origin ? origin->file : story.subject.files.front())->output.path;
}

uint64_t line_in_output(const StepStory& story, const std::string& text) {
  constexpr size_t most_bytes = 128 << 20;
  constexpr Duration patience = 2s;
  const std::string path = output_file_of(story);
  if (trim(text).empty() || !path.starts_with('/')) return 0;
  std::string bytes;
  try {
    bytes =
        read_named_file(path, story.subject.files.front()->owner, most_bytes, Clock::now() + patience).bytes;
  } catch (const std::runtime_error&) {
    return 0;
  }
  // srun's closing lines quote it too.
  for (std::string_view rest = bytes;;) {
    const size_t found = rest.rfind(trim(text));
    if (found == std::string_view::npos) return 0;
    const size_t start = rest.rfind('\n', found) + 1;
    const bool is_ours = rest.substr(start).starts_with("jobwake: ");
    rest = rest.substr(0, start);
    if (!is_ours) return 1 + std::ranges::count(rest, '\n');
  }
}

}  // namespace jobwake
