#include "analyzer/account/wording.hpp"

#include <fmt/format.h>

#include "analyzer/format/amounts.hpp"
#include "analyzer/symbols/names.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

std::string place_text(const Profile& profile, uint32_t location) {
  const std::string line = line_text(profile.names, location);
  return line.empty() ? std::string(base_name(profile.function_at(location).module)) : line;
}

std::string_view verdict_words(Verdict verdict) {
  switch (verdict) {
    case Verdict::completed: return "completed";
    case Verdict::running: return "is running";
    case Verdict::crash: return "crashed";
    case Verdict::abort: return "was aborted";
    case Verdict::failed: return "failed";
    case Verdict::out_of_memory: return "ran out of memory";
    case Verdict::timeout: return "ran out of time";
    case Verdict::cancelled: return "was cancelled";
    case Verdict::hang: return "is hung";
    case Verdict::node_failure: return "was ended by the failure of a node";
    case Verdict::requeued: return "was requeued";
    case Verdict::preempted: break;
  }
  return "was preempted";
}

std::string ending_text(const Fate& fate, const Ending& ending) {
  if (fate.verdict != Verdict::failed) return std::string(verdict_words(fate.verdict));
  return ending.state == Ending::State::failed ? fmt::format("failed with exit code {}", ending.exit_code)
         : ending.signal != 0                  ? "failed by " + signal_name(ending.signal)
                                               : "failed";
}

std::string fate_text(const Fate& fate) {
  return fmt::format("{}{}", verdict_name(fate.verdict), fate.hides_failure ? ", hiding a failure" : "");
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
      {"pipe", "pipes", "on pipes"},
      {"socket", "sockets", "on sockets"},
      {"terminal", "terminal", "on a terminal"},
  }};
  return words[static_cast<size_t>(activity)];
}

const ActivityWords& words_for(Activity activity, const Profile& profile) {
  static constexpr ActivityWords of_framework{"mpi", "collectives", "in collectives"};
  const auto is_collective = [](const Function& function) { return function.role == FrameRole::collective; };
  return activity == Activity::mpi && std::ranges::any_of(profile.names.functions, is_collective)
             ? of_framework
             : words_for(activity);
}

}  // namespace jobwake
