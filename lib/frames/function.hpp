// A function of a call path, with what its names say about it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/frames/activity.hpp"
#include "lib/frames/holdups.hpp"
#include "lib/frames/mpi_calls.hpp"
#include "lib/frames/waits.hpp"

namespace jobwake {

/// Whose a module is.
enum class Maker : uint8_t {
  none,            ///< It is no code.
  library,         ///< Of the system, a language, MPI, I/O or GPUs; or jobwake's own.
  python_library,  ///< Python's interpreter or standard library, or an installed package.
  user
};

struct Function {
  std::string name;    ///< Demangled; `module+0xSTART` without a symbol; in brackets for what is no code.
  std::string module;  ///< A path; empty for what is no code.
  FrameRole role = FrameRole::program;
  Maker maker = Maker::none;
  Wait wait;                 ///< If this ends the path of a blocked thread.
  bool interpreted = false;  ///< Then `module` is its source.
  Holdup holdup = Holdup::none;
  Meanings meanings;
  std::string_view call;  ///< See `KnownFrame`.

  bool is_unnamed() const { return name.find("+0x") != std::string::npos; }
};

Function compiled_function(std::string name, std::string_view symbol, const std::string& module);
Function interpreted_function(std::string name, const std::string& source);
/// What ends the path of a thread with this wait.
Function wait_marker(std::string_view wait_name);

/// For the function of MPI or of a framework that a program has called to communicate.
MpiCall call_kind_of(const Function& function);

}  // namespace jobwake
