#include "lib/causes/script_lines.hpp"

#include <algorithm>

#include "lib/causes/error_lines.hpp"
#include "lib/causes/script_commands.hpp"
#include "lib/sys/secrets.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using Commands = std::vector<ScriptCommand>;
using Joint = ScriptCommand::Joint;

/// The kernel keeps so much of a program's name.
constexpr size_t name_bytes = 15;

std::string unquoted(std::string word) {
  std::erase_if(word, [](char letter) { return letter == '\'' || letter == '"'; });
  return word;
}

bool is_builtin(const ScriptCommand& command, Texts names) {
  return std::ranges::find(names, command.words.front()) != names.end();
}

/// Also after a wrapper that replaces itself, as `env` does.
bool may_start(const ScriptCommand& command, std::string_view program) {
  return !program.empty() && !is_builtin(command, {"echo", "printf"}) &&
         std::ranges::any_of(command.words, [&](const std::string& word) {
           return base_name(unquoted(word)).substr(0, name_bytes) == program.substr(0, name_bytes);
         });
}

bool is_at(const ScriptCommand& command, const ShellPosition& position) {
  return position.line >= command.first_line && position.line <= command.last_line;
}

size_t shared_words(const ScriptCommand& command, const std::vector<std::string>& arguments) {
  return std::ranges::count_if(command.words, [&](const std::string& word) {
    return std::ranges::find(arguments, unquoted(word)) != arguments.end();
  });
}

Expectation expectation_of(const Commands& commands, size_t index) {
  if (commands[index].is_condition) return Expectation::handled;
  while (index + 1 < commands.size() &&
         (commands[index].joint == Joint::pipe || commands[index].joint == Joint::and_then))
    ++index;
  if (index + 1 == commands.size()) return Expectation::none;
  const ScriptCommand& next = commands[index + 1];
  if (commands[index].joint == Joint::or_else)
    return is_builtin(next, {"true", ":", "echo", "printf"}) ? Expectation::ignored : Expectation::handled;
  const bool tests_status =
      is_builtin(next, {"[", "[[", "test", "case"}) && join(next.words, " ").find("$?") != std::string::npos;
  const bool keeps_status = next.words.front().ends_with("=$?");
  return tests_status || keeps_status ? Expectation::handled : Expectation::none;
}

/// With the whole of its pipeline.
ScriptLine line_of(const Commands& commands, size_t index) {
  size_t first = index;
  while (first > 0 && commands[first - 1].joint == Joint::pipe) --first;
  std::string text = join(commands[first].words, " ");
  for (size_t each = first; commands[each].joint == Joint::pipe && each + 1 < commands.size(); ++each)
    text += " | " + join(commands[each + 1].words, " ");
  return {"", commands[index].first_line, as_message(mask_secrets(text)), expectation_of(commands, index)};
}

/// The commands with the greatest claim, unless that is zero.
std::vector<size_t> best_fits(const Commands& commands, const auto& claim_of) {
  std::vector<size_t> best;
  size_t best_claim = 1;
  for (size_t index = 0; index < commands.size(); ++index) {
    const size_t claim = claim_of(commands[index]);
    if (claim > best_claim) best.clear();
    if (claim >= best_claim) best.push_back(index);
    best_claim = std::max(best_claim, claim);
  }
  return best;
}

/// Of several, only what they agree on.
ScriptLine line_among(const Commands& commands, const std::vector<size_t>& fits) {
  if (fits.empty()) return {};
  ScriptLine first = line_of(commands, fits.front());
  if (fits.size() == 1) return first;
  const bool agree = std::ranges::all_of(
      fits, [&](size_t each) { return expectation_of(commands, each) == first.expectation; });
  return {.expectation = agree ? first.expectation : Expectation::none};
}

std::vector<size_t> fits_of(const Commands& commands, const ShellPosition& position) {
  const Commands told = commands_of(position.command);
  if (told.empty()) return {};
  return best_fits(commands, [&](const ScriptCommand& command) -> size_t {
    if (command.words.front() != told.front().words.front()) return 0;
    const size_t same_words = command.words == told.front().words ? 1 : 0;
    return same_words + (is_at(command, position) ? 2 : 0);
  });
}

/// A builtin starts no process, so one that can fail may have come after the latest program.
bool is_followed_by_fallible_builtin(const Commands& commands, size_t index) {
  const auto next = std::find_if(
      commands.begin() + static_cast<ptrdiff_t>(index) + 1, commands.end(), [](const ScriptCommand& each) {
        const bool assigns = each.words.size() == 1 && each.words.front().find('=') != std::string::npos;
        return !assigns && !is_builtin(each, {"echo", "printf", "export", "set", "true", ":"});
      });
  return next != commands.end() && is_builtin(*next, {"exit", "false", "[", "test", "cd", ".", "read",
                                                      "return", "wait", "eval", "kill"});
}

}  // namespace

ScriptLine line_that_started(std::string_view script, const std::string& program,
                             const std::vector<std::string>& arguments, const ShellPosition& position) {
  const Commands commands = commands_of(script);
  const std::vector<size_t> by_name = best_fits(commands, [&](const ScriptCommand& command) -> size_t {
    return may_start(command, program)
               ? 1 + 2 * shared_words(command, arguments) + (is_at(command, position) ? 1 : 0)
               : 0;
  });
  return line_among(commands, by_name.empty() ? fits_of(commands, position) : by_name);
}

ScriptLine line_that_stopped(std::string_view script, const std::string& latest_program,
                             const ShellPosition& position) {
  const Commands commands = commands_of(script);
  if (!position.command.empty()) return line_among(commands, fits_of(commands, position));
  const std::vector<size_t> fits = best_fits(commands, [&](const ScriptCommand& command) -> size_t {
    return may_start(command, latest_program) ? 1 : 0;
  });
  if (fits.size() != 1 || is_followed_by_fallible_builtin(commands, fits.front())) return {};
  return line_of(commands, fits.front());
}

}  // namespace jobwake
