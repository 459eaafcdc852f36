#include "analyzer/render/wording.hpp"

#include <fmt/format.h>

#include <cstring>
#include <ctime>

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// Removes the last balanced pair of parentheses with the qualifiers after it, but keeps a "[clone ...]".
std::string without_parameters(std::string_view name) {
  const size_t clone = name.rfind(" [clone ");
  const std::string_view region =
      clone == std::string::npos ? "" : name.substr(clone + 8, name.size() - clone - 9);
  const std::string_view plain = name.substr(0, clone);
  const size_t close = plain.rfind(')');
  if (close == std::string::npos || plain.find_first_of(":>}", close) != std::string::npos)
    return std::string(name);
  int depth = 0;
  for (size_t at = close; at > 0; --at) {
    depth += plain[at] == ')' ? 1 : plain[at] == '(' ? -1 : 0;
    if (depth == 0) return std::string(plain.substr(0, at)).append(region);
  }
  return std::string(name);
}

std::string without_template_arguments(std::string_view name) {
  std::string outer;
  int depth = 0;
  for (const char c : name) {
    const bool in_operator = depth == 0 && (outer.ends_with("operator") || outer.ends_with("operator<") ||
                                            outer.ends_with("operator-"));
    if (c == '<' && !in_operator) {
      if (depth++ == 0) outer += "<...>";
    } else if (c == '>' && depth > 0) {
      --depth;
    } else if (depth == 0) {
      outer += c;
    }
  }
  return depth == 0 ? outer : std::string(name);
}

}  // namespace

std::string duration_text(double microseconds) {
  const double seconds = microseconds / 1e6;
  if (seconds < 10) return fmt::format("{:.2f} s", seconds);
  if (seconds < 120) return fmt::format("{:.1f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.1f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

std::string bytes_text(double bytes) {
  if (bytes < 1024) return fmt::format("{:.0f} B", bytes);
  const char* unit = "KMGTPE";
  while ((bytes /= 1024) >= 1024 && unit[1]) ++unit;
  return fmt::format("{:.1f} {}iB", bytes, *unit);
}

std::string percent_text(double share, int decimals) {
  return fmt::format("{:.{}f}%", share * 100, decimals);
}

std::string count_text(uint64_t count) {
  return count < 1000 ? std::to_string(count)
                      : fmt::format("{},{:03}", count_text(count / 1000), count % 1000);
}

std::string count_of(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count_text(count), noun, count == 1 ? "" : "s");
}

std::string local_time_text(uint64_t unix_us) {
  const auto seconds = static_cast<time_t>(unix_us / 1'000'000);
  tm parts{};
  char text[64] = "";
  if (::localtime_r(&seconds, &parts)) std::strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &parts);
  return text;
}

std::string short_function_name(std::string_view name) {
  constexpr size_t long_name_bytes = 60;
  const std::string plain = without_parameters(name);
  return plain.size() > long_name_bytes ? without_template_arguments(plain) : plain;
}

std::string line_text(const Names& names, uint32_t location) {
  if (location == no_location || names.locations[location].file == 0) return "";
  const Location& place = names.locations[location];
  return fmt::format("{}:{}", base_name(names.files[place.file]), place.line);
}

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
  }};
  return words[static_cast<size_t>(activity)];
}

}  // namespace jobwake
