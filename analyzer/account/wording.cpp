#include "analyzer/account/wording.hpp"

#include <fmt/format.h>

#include <cstring>

#include "analyzer/symbols/names.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

std::string place_text(const Profile& profile, uint32_t location) {
  const std::string line = line_text(profile.names, location);
  return line.empty() ? std::string(base_name(profile.function_at(location).module)) : line;
}

std::string ending_text(const Ending& ending) {
  switch (ending.state) {
    case Ending::State::failed: return fmt::format("failed with exit code {}", ending.exit_code);
    case Ending::State::killed:
      return fmt::format("killed by signal {} ({})", ending.signal, ::strsignal(ending.signal));
    default: return std::string(state_name(ending));
  }
}

std::string_view state_name(const Ending& ending) {
  constexpr std::string_view names[] = {"completed", "unfinished", "failed", "killed"};
  return names[static_cast<size_t>(ending.state)];
}

const ActivityWords& words_for(Activity activity) {
  static constexpr std::array<ActivityWords, activity_count> words{{
      {"compute", "compute", "computing"},
      {"mpi", "MPI", "in MPI"},
      {"openmp_wait", "OpenMP wait", "waiting in OpenMP"},
      {"io", "I/O", "in I/O"},
      {"other_blocking", "other blocking", "blocked"},
      {"cpu_wait", "waiting for a CPU", "waiting for a CPU"},
      {"unsampled", "unsampled CPU time", "running unsampled"},
      {"unobserved", "not observed", "unobserved"},
      {"cuda", "CUDA calls", "in CUDA calls"},
  }};
  return words[static_cast<size_t>(activity)];
}

}  // namespace jobwake
