#include "spank_plugin/collector/probes/failures/shell_state.hpp"

#include <fmt/format.h>

#include "lib/binary/symbols.hpp"
#include "lib/frames/shells.hpp"
#include "lib/sys/named_file.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/collector/track/proc_files.hpp"
#include "spank_plugin/collector/unwind/remote_memory.hpp"

namespace jobwake {
namespace {

constexpr size_t max_script_bytes = 1 << 20;
constexpr Duration patience_for_a_script = 1s;

/// Bash exports its variables for its loadable builtins.
ShellPosition position_of(const LiveProcess& shell) {
  constexpr size_t most_command_bytes = 4096;
  for (const Mapping& mapping : shell.space->mappings()) {
    const CodeModule& module = *mapping.module;
    if (!module.file() || base_name(module.record().path) != "bash") continue;
    const auto line = exported_symbol(*module.file(), "line_number_for_err_trap");
    const auto command = exported_symbol(*module.file(), "the_printed_command_except_trap");
    if (!line || !command) break;
    RemoteMemory memory(shell.pid);
    return {memory.get<uint32_t>(*line + mapping.bias).value_or(0),
            memory.text(memory.get(*command + mapping.bias).value_or(0), most_command_bytes).value_or("")};
  }
  return {};
}

std::optional<std::string> command_argument(const std::vector<std::string>& arguments) {
  for (size_t i = 1; i + 1 < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    const bool is_option = word.starts_with('-') || word.starts_with('+');
    if (is_option && !word.starts_with("--") && word.find('c') != std::string::npos) return arguments[i + 1];
    if (!is_option && !arguments[i - 1].ends_with('o')) break;
  }
  return std::nullopt;
}

/// bash keeps its script open as descriptor 255, and dash and zsh as one from 10 on.
std::optional<ShellState> open_script_of(pid_t shell, const std::vector<std::string>& arguments) {
  for (const int descriptor : {255, 10, 11, 12}) {
    const std::string file = read_descriptor_target(shell, descriptor);
    const auto names_it = [&](const std::string& word) { return base_name(word) == base_name(file); };
    if (!file.starts_with('/') || std::ranges::none_of(arguments, names_it)) continue;
    try {
      const std::string path = fmt::format("/proc/{}/fd/{}", shell, descriptor);
      return ShellState{
          file,
          read_named_file(path, ::geteuid(), max_script_bytes, Clock::now() + patience_for_a_script).bytes};
    } catch (const std::runtime_error&) {
      return std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace

bool runs_a_shell(const LiveProcess& process) { return is_shell_program(read_program_path(process.pid)); }

std::optional<ShellState> read_shell_state(const LiveProcess& shell) {
  const std::vector<std::string> arguments = read_arguments(shell.pid);
  const std::optional<std::string> argument = command_argument(arguments);
  std::optional<ShellState> state =
      argument ? ShellState{"", *argument} : open_script_of(shell.pid, arguments);
  if (state) state->position = position_of(shell);
  return state;
}

}  // namespace jobwake
