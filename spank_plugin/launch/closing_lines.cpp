#include "spank_plugin/launch/closing_lines.hpp"

#include <system_error>

#include "lib/sys/installation.hpp"
#include "lib/sys/process.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

std::string report_hint(const std::string& job, const std::string& store) {
  return "jobwake: for the report, run: jobwake report " + job + " --store " + printable(shell_word(store)) +
         "\n";
}

std::optional<std::string> closing_lines(const std::string& job, const std::string& store,
                                         const std::string& settings_file) {
  constexpr Duration patience = 4s;
  try {
    Child summary(
        {Installation::of_this_code().command(), "summary", job, "--store", store, "--config", settings_file},
        own_variables([](std::string_view variable) { return !variable.starts_with("DEBUGINFOD_URLS="); }));
    const std::optional<int> code = summary.finish(Clock::now() + patience);
    return code && *code <= 1 ? std::optional(summary.out()) : std::nullopt;
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

}  // namespace jobwake
