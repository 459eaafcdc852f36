// The records of how a process failed, and of what it said and met as it did.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace jobwake {

/// Of a stack that is too deep for a path, this many frames are kept at each end.
constexpr uint32_t frames_kept_at_each_end = 256;

constexpr size_t max_error_bytes = 16384;
constexpr size_t max_output_bytes = 4096;

/// The end of what a process has written, without its secrets.
struct LastWords {
  std::string earlier_errors;  ///< On standard error, before its last long silence there.
  std::string errors;          ///< Since then.
  std::string output;          ///< On standard output, likewise.

  static void fields(auto& self, auto&& field) {
    field(1, self.earlier_errors);
    field(2, self.errors);
    field(3, self.output);
  }
};

/// Something that only the node could find out, and only at the time.
struct Circumstance {
  enum class Kind : uint8_t {
    full_file_system,     ///< Of the file or directory `subject`; `detail` is where it is mounted.
    mapped_file_on_full,  ///< Likewise.
    mapped_file_cut,      ///< `subject` has only `amount` bytes.
    foreign_instruction,  ///< Of the extension `subject`; `detail` names the CPU.
    open_file_limit,      ///< It is `amount`.
    missing_program,
    forbidden_program,
    crlf_script,
    missing_interpreter,  ///< The script `subject` names `detail`.
    missing_library       ///< The file `detail` needs `subject`.
  };

  Kind kind = Kind::full_file_system;
  std::string subject;
  std::string detail;
  uint64_t amount = 0;

  static void fields(auto& self, auto&& field) {
    field(1, self.kind);
    field(2, self.subject);
    field(3, self.detail);
    field(4, self.amount);
  }
};

/// What a shell script does about the failure of a command.
enum class Expectation : uint8_t {
  none,
  handled,  ///< As in `if COMMAND` and `COMMAND || other`.
  ignored   ///< As in `COMMAND || true`.
};

/// A command in a shell script.
struct ScriptLine {
  std::string file;   ///< Empty for the argument of `sh -c`.
  uint32_t line = 0;  ///< 0 if the command is unknown.
  std::string command;
  Expectation expectation = Expectation::none;

  /// The command is known, and is not one by which a script chooses to end.
  bool is_of_work() const {
    const std::string word = command.substr(0, command.find(' '));
    return !word.empty() && word != "exit" && word != "return";
  }

  static void fields(auto& self, auto&& field) {
    field(1, self.file);
    field(2, self.line);
    field(3, self.command);
    field(4, self.expectation);
  }
};

/// What a failure says of where to look for its cause.
enum class FailureRole : uint8_t {
  unexplained,
  quoted,     ///< Its words look like an error, and at most a general rule knows them.
  own,        ///< The cause is in this process.
  relay,      ///< It says that a child has failed.
  lost_peer,  ///< It says that another rank has gone.
};

/// The `cause_kind` of an srun that has started no step.
constexpr std::string_view kind_of_refused_step = "step_refused";
constexpr std::string_view kind_of_ended_job = "job_ended";

/// What a process said of its own end, before any other could know of it.
struct Failure {
  enum class Kind : uint8_t { signal, mpi_abort, exit };

  uint32_t process = 0;
  uint32_t thread = 0;
  uint32_t task = 0;
  uint32_t rank = 0;
  uint64_t time_us = 0;
  Kind kind = Kind::signal;
  uint32_t code = 0;         ///< The signal, or the argument of MPI_Abort or exit in two's complement.
  uint32_t signal_code = 0;  ///< si_code, likewise.
  uint64_t address = 0;      ///< Of a fault.
  uint32_t sender_pid = 0;   ///< Of a signal that another process sent.
  bool stack_overflow = false;
  uint32_t path = 0;
  uint32_t omitted_frames = 0;  ///< From the middle of the path.
  bool inside_mpi = false;      ///< It happened under an MPI call, and is no call of MPI_Abort.
  bool peers_depend = false;    ///< The process was part of an MPI program, which cannot go on without it.
  bool is_task = false;

  /// Of a wrapper, a tool of the system or a fork, which fail as a matter of course; or of a thread alone.
  bool is_minor = false;
  bool is_shell = false;
  bool is_muffled = false;  ///< Its standard error went to /dev/null, or to a program that had started it.
  bool returned_from_main = false;
  bool in_python = false;           ///< The path has frames of Python's.
  std::string program;              ///< The name by which it was started.
  std::vector<uint32_t> ancestors;  ///< Processes, its parent first.
  uint32_t latest_child = 0;
  std::string latest_child_name;
  ScriptLine started_by;
  ScriptLine stopped_at;  ///< Of a shell.
  LastWords words;        ///< Only of a node's first few ranks, and only if the site allows it.
  std::vector<Circumstance> circumstances;
  FailureRole role = FailureRole::unexplained;  ///< With the next two, as the node read the words.
  std::string cause_kind;
  uint32_t relayed_status = 0;  ///< A child's, as a shell would give it; 0 if the words name none.

  /// The processor has refused an instruction; no one has sent the signal.
  bool is_fault() const { return kind == Kind::signal && static_cast<int32_t>(signal_code) > 0; }
  /// As a shell would give it.
  uint32_t status() const { return kind == Kind::signal ? 128 + code : code & 0xff; }

  static void fields(auto& self, auto&& field) {
    field(1, self.process);
    field(2, self.thread);
    field(3, self.task);
    field(4, self.rank);
    field(5, self.time_us);
    field(6, self.kind);
    field(7, self.code);
    field(8, self.signal_code);
    field(9, self.address);
    field(10, self.sender_pid);
    field(11, self.stack_overflow);
    field(12, self.path);
    field(13, self.omitted_frames);
    field(14, self.inside_mpi);
    field(15, self.peers_depend);
    field(16, self.is_task);
    field(17, self.is_minor);
    field(18, self.is_shell);
    field(19, self.returned_from_main);
    field(20, self.program);
    field(21, self.ancestors);
    field(22, self.latest_child);
    field(23, self.latest_child_name);
    field(24, self.started_by);
    field(25, self.stopped_at);
    field(26, self.words);
    field(27, self.circumstances);
    field(28, self.role);
    field(29, self.cause_kind);
    field(30, self.relayed_status);
    field(31, self.in_python);
    field(32, self.is_muffled);
  }
};

/// The file that takes the step's standard error.
struct JobOutput {
  std::string path;
  std::string tail;  ///< If the step failed and its node writes to the file itself; without its secrets.
  std::vector<Circumstance> circumstances;  ///< Of the step's command, if its exec may have failed.

  static void fields(auto& self, auto&& field) {
    field(1, self.path);
    field(2, self.tail);
    field(3, self.circumstances);
  }
};

/// A rank that was alone in its MPI_COMM_WORLD, though the launcher had started several.
struct Singleton {
  uint32_t rank = 0;
  uint64_t command_hash = 0;  ///< Of its arguments.

  static void fields(auto& self, auto&& field) {
    field(1, self.rank);
    field(2, self.command_hash);
  }
};

}  // namespace jobwake
