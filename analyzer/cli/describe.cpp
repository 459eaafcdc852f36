// describe man|bash|zsh TEMPLATE OUTPUT: makes the man page or a shell's completions from the command line's
// own definition, which takes the place of the template's line with @COMMANDS@.

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/cli/command_line.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using Option = CommandHelp::Option;

bool is_operand(const Option& option) { return !option.names.starts_with('-'); }

/// Between spaces; empty if it takes anything.
std::string choices_of(const Option& option) {
  const size_t start = option.value.find('{');
  if (start == std::string::npos) return "";
  std::string choices = option.value.substr(start + 1, option.value.find('}') - start - 1);
  std::ranges::replace(choices, ',', ' ');
  return choices;
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) (special.find(c) == std::string::npos ? result : result += '\\') += c;
  return result;
}

std::string roff(std::string_view text) { return "\\&" + escaped(text, "-"); }

std::string man_commands() {
  std::string page;
  for (const CommandHelp& command : help_of_commands()) {
    page += fmt::format(".SS {}\n{}\n", roff("jobwake " + command.name), roff(command.description));
    for (const Option& option : command.options) {
      if (option.names == "--config" || option.names == "--store") continue;
      std::string value = is_operand(option)           ? ""
                          : choices_of(option).empty() ? option.value
                                                       : choices_of(option);
      std::ranges::replace(value, ' ', '|');
      page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(option.names), roff(value),
                          roff(option.description));
    }
    page += ".PP\n.EX\n";
    for (const std::string_view line : split(command.examples, '\n'))
      page += line.ends_with(':') ? "" : roff(line) + "\n";
    page += ".EE\n";
  }
  return page;
}

std::string bash_cases() {
  std::string names;
  std::string cases;
  for (const CommandHelp& command : help_of_commands()) {
    names += command.name + " ";
    std::string options = "--help";
    bool takes_job = false;
    for (const Option& option : command.options) {
      takes_job |= option.names.ends_with("JOB") || option.names == "BEFORE";
      if (is_operand(option)) continue;
      for (const std::string_view name : split(option.names, ',')) {
        options += fmt::format(" {}", name);
        if (!option.value.empty())
          cases += fmt::format("    '{} {}') words='{}' ;;\n", command.name, name, choices_of(option));
      }
    }
    cases += fmt::format("    '{} '*) options='{}'{} ;;\n", command.name, options,
                         takes_job ? " takes_job=1" : "");
  }
  return cases + fmt::format("    *) words='{}' options='--help --version' ;;\n", trim(names));
}

std::string zsh_cases() {
  std::string names;
  std::string cases;
  for (const CommandHelp& command : help_of_commands()) {
    names += " " + shell_word(command.name + ":" + command.description);
    cases += fmt::format("  {}) _arguments -S", command.name);
    for (const Option& option : command.options) {
      const std::string action = !choices_of(option).empty() ? "(" + choices_of(option) + ")"
                                 : option.value == "FILE"    ? "_files"
                                 : option.value == "DIR"     ? "_directories"
                                                             : " ";
      if (is_operand(option))
        cases += " " + shell_word(fmt::format(":{}:{}", option.names,
                                              option.value == "DIR" ? action : "_jobwake_jobs"));
      for (const std::string_view name :
           split(is_operand(option) ? "" : std::string_view(option.names), ',')) {
        cases += " " + shell_word(fmt::format("{}[{}]{}", name, escaped(option.description, "[]:"),
                                              option.value.empty() ? "" : ":value:" + action));
      }
    }
    cases += command.name == "run" ? " '*::command:_normal' ;;\n" : " ;;\n";
  }
  return cases + fmt::format("  '') local -a known=({}); _describe command known ;;\n", names);
}

}  // namespace
}  // namespace jobwake

int main(int argc, char** argv) try {
  using namespace jobwake;
  if (argc != 4) throw std::invalid_argument("usage: describe man|bash|zsh TEMPLATE OUTPUT");
  const std::string_view kind = argv[1];
  std::string text = read_all(open_regular(argv[2]).fd, SIZE_MAX, argv[2]);
  const size_t mark = text.find("@COMMANDS@");
  const size_t start = text.rfind('\n', mark) + 1;
  text.replace(start, text.find('\n', mark) + 1 - start,
               kind == "man"    ? man_commands()
               : kind == "bash" ? bash_cases()
                                : zsh_cases());
  write_all(Fd(::creat(argv[3], 0644)), text, argv[3]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
