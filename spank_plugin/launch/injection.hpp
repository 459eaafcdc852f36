// Gets the rank library into a step's tasks, and sets up the board that it finds there.
#pragma once

#include "config/options.hpp"
#include "spank_plugin/board/shared_board.hpp"
#include "spank_plugin/launch/assignment.hpp"
#include "spank_plugin/launch/helper.hpp"

namespace jobwake {

/// An empty value unsets its variable.
using Variables = std::vector<std::pair<std::string, std::string>>;

/// Undoes what a step without the library may have inherited from a profiled script.
Variables without_injection(const Environment& environment);

class Injection {
 public:
  /// Throws if the library cannot be preloaded.
  Injection(const Assignment& assignment, const Options& options, const Identity& identity);

  int board_id() const { return board_.id(); }
  /// Why the GPU tracer was asked for in vain; otherwise empty.
  const std::string& tracer_obstacle() const { return tracer_obstacle_; }
  void set_collector(pid_t pid) { board_->collector_pid = pid; }
  /// Opens the gate, ends all holds and stops the timers.
  void turn_off();

  /// False if the calling process, which is about to become a task, will not find the library,
  /// or will start a container that does not.
  bool reaches_task(char* const* command, const Environment& environment) const;

  /// What to set in the environment of the calling process, which is about to become a task.
  Variables variables(const Environment& environment) const;

 private:
  std::string library_;
  std::string tracer_obstacle_;
  bool traces_gpu_;
  SharedBoard board_;

  bool of_srun_;
  std::string board_name_;
};

}  // namespace jobwake
