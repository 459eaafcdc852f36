// What kind of work a call path stands for, judged by the names of its functions and modules.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include "lib/frames/meanings.hpp"

namespace jobwake {

/// The numbers are part of the recording format.
enum class Activity : uint8_t {
  compute,
  mpi,
  openmp_wait,
  io,
  other_blocking,
  cpu_wait,
  unsampled,
  unobserved,
  cuda,
  pipe,
  socket,
  terminal
};
constexpr size_t activity_count = 12;

/// What a call of such a library does inside is of no concern to its caller.
inline bool is_opaque(Activity activity) { return activity == Activity::mpi || activity == Activity::cuda; }

/// What one frame says about the paths through it.
enum class FrameRole : uint8_t {
  program,
  system,
  mpi,
  openmp,
  io,
  wait,
  io_wait,
  cuda,
  compression,
  pipe,
  socket,
  terminal,
  collective  ///< Its time counts as MPI's does, but it is none of MPI's functions.
};

/// `role` is what the frame's names say by themselves.
FrameRole role_with(Meanings meanings, FrameRole role);
FrameRole role_of_function(std::string_view symbol, std::string_view module_path);
FrameRole role_of_wait(std::string_view wait_name);

/// The activity of a path, from that of its callers and the role of its innermost frame.
/// A root's is `Activity::compute`.
Activity activity_within(Activity callers, FrameRole frame);

}  // namespace jobwake
