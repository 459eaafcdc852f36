// Why a process failed.
#pragma once

#include <string>
#include <vector>

#include "lib/recording/failure_records.hpp"

namespace jobwake {

// The kinds that make the node look for circumstances. Any rule may give them.
constexpr std::string_view kind_of_full_disk = "disk_full";
constexpr std::string_view kind_of_file_shortage = "too_many_open_files";
constexpr std::string_view kind_of_missing_command = "command_not_found";
constexpr std::string_view kind_of_unfit_command = "not_executable";

/// Its message names the MPI call.
constexpr std::string_view kind_of_mpi_error = "mpi_error";

/// A place that a message names.
struct NamedPlace {
  std::string function;
  std::string file;
  uint32_t line = 0;
};

/// Its texts are the job's own, and not yet printable.
struct Cause {
  /// Where the message comes from.
  enum class Form : uint8_t {
    exception,  ///< It is a Python exception's type and text.
    statement,  ///< A rule has picked it, or jobwake has worded it.
    ending,     ///< It says no more than the way in which the process ended.
    quotation,  ///< It only looks like an error.
    withheld    ///< The site keeps the kind alone.
  };

  std::string kind;  ///< For scripts.
  std::string message;
  std::string next_step;  ///< Empty if there is only the place to look at.
  Form form = Form::statement;
  FailureRole role = FailureRole::own;
  uint32_t relayed_status = 0;
  std::vector<NamedPlace> traceback;  ///< Innermost first. A rule may give one place.
  std::vector<Cause> chain;           ///< The exceptions that led to this one, the first first.
  std::string output_line;            ///< As the job's output has it, if it does.
};

}  // namespace jobwake
