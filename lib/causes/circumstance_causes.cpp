#include "lib/causes/circumstance_causes.hpp"

#include <fmt/format.h>

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

std::string make_room(const Circumstance& full) {
  return fmt::format("Free space on {}, or put {} on another file system.", full.detail,
                     full.subject == full.detail ? "the job's files" : full.subject);
}

std::optional<Cause> cause_in(const Circumstance& found) {
  using enum Circumstance::Kind;
  const std::string& subject = found.subject;
  switch (found.kind) {
    case mapped_file_on_full:
      return Cause{"disk_full", fmt::format("the file system of the mapped file {} is full", subject),
                   make_room(found)};
    case mapped_file_cut:
      return Cause{
          "mapped_file_too_short",
          fmt::format("the mapped file {} has only {} bytes, and the access was beyond them", subject,
                      found.amount),
          "Give the file its full length before it is mapped, and do not overwrite it while the job runs."};
    case foreign_instruction:
      return Cause{"wrong_cpu",
                   fmt::format("the code was built for another CPU: it uses {}, which this node's {} lacks",
                               subject, found.detail),
                   "Rebuild it on a compute node or with a lower -march, or choose nodes that suit it with "
                   "--constraint."};
    case missing_program:
      return Cause{
          "command_not_found", subject + ": No such file or directory",
          "Check its path, which must exist on the compute nodes too, or load the module that has it."};
    case forbidden_program:
      return Cause{"not_executable", subject + ": Permission denied",
                   "Make it executable: chmod +x " + shell_word(subject)};
    case crlf_script:
      return Cause{"crlf", subject + " has DOS line ends (CRLF)",
                   "Convert it: dos2unix " + shell_word(subject)};
    case missing_interpreter:
      return Cause{"missing_interpreter",
                   fmt::format("{} needs the interpreter {}, which does not exist", subject, found.detail),
                   "Mend the first line of that script."};
    case missing_library:
      return Cause{"missing_library",
                   fmt::format("{} needs the shared library {}, which was not found", base_name(found.detail),
                               subject),
                   "Load the module that has it, or add its directory to LD_LIBRARY_PATH."};
    case full_file_system:
    case open_file_limit: break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Cause> cause_in(std::span<const Circumstance> circumstances) {
  for (const Circumstance& found : circumstances) {
    if (std::optional<Cause> cause = cause_in(found)) return cause;
  }
  return std::nullopt;
}

void refine(Cause& cause, std::span<const Circumstance> circumstances) {
  for (const Circumstance& found : circumstances) {
    if (found.kind == Circumstance::Kind::full_file_system) {
      if (cause.message.find(found.subject) == std::string::npos)
        cause.message += fmt::format(" (on {})", found.subject);
      cause.next_step = make_room(found);
    } else if (found.kind == Circumstance::Kind::open_file_limit) {
      cause.next_step = fmt::format(
          "Close files once they are done with, or raise `ulimit -n`, which was {}.", found.amount);
    }
  }
}

}  // namespace jobwake
