// What a launcher (the plugin, or `jobwake run`) and its helpers say to each other.
//
//   To the collector: assignment; tasks and events; start, answered by ready; exits; finish, answered by
//   done. To the publisher: assignment; exits, problems and, if the collector ever started, finish; answered
//   by done.
//
//   To the helper that concludes a batch job: assignment, answered by done with the closing lines.
//
// A helper that fails says done at once, with the problem.
#pragma once

#include <optional>

#include "config/settings.hpp"
#include "lib/recording/step_records.hpp"

namespace jobwake {

struct Assignment {
  Step step;
  Settings settings;
  uint64_t origin_ns = 0;  ///< The step's start on the monotonic clock.
  std::string xdg_state_home;
  std::string home;
  std::optional<uint32_t> board;  ///< The id of its segment, if the rank library is injected.
  std::string search_path;        ///< With the next, what squeue needs.
  std::string slurm_conf;
  std::string working_directory;
  std::string output_file;  ///< The one that takes the step's standard error, if that is known.
  std::optional<uint64_t> output_start_bytes;  ///< Its size at the start, if the launcher has it open.
  std::string settings_file;
  bool is_asked_for = false;    ///< And not profiled by policy alone.
  bool is_at_terminal = false;  ///< It is a step with --pty, or runs inside one.

  static void fields(auto& self, auto&& field) {
    field(1, self.step);
    field(2, self.settings);
    field(3, self.origin_ns);
    field(4, self.xdg_state_home);
    field(5, self.home);
    field(6, self.board);
    field(7, self.search_path);
    field(8, self.slurm_conf);
    field(9, self.working_directory);
    field(10, self.output_file);
    field(11, self.output_start_bytes);
    field(12, self.settings_file);
    field(13, self.is_asked_for);
    field(14, self.is_at_terminal);
  }
};

struct Sampling {
  uint64_t period_ns = 0;
  bool includes_kernel = false;
  Source source = Source::automatic;  ///< Automatic: perf, or signal if its rings cannot be mapped.

  static void fields(auto& self, auto&& field) {
    field(1, self.period_ns);
    field(2, self.includes_kernel);
    field(3, self.source);
  }
};

struct Message {
  std::optional<Assignment> assignment;
  std::vector<Task> tasks;
  std::vector<uint32_t> event_cpus;      ///< One for each descriptor that comes with the message.
  std::optional<uint32_t> counted_task;  ///< Instead, it comes with the counter of this task's CPU time.
  std::optional<Sampling> start;
  std::vector<TaskExit> exits;
  bool finish = false;

  bool ready = false;
  bool done = false;
  std::vector<Problem> problems;
  bool has_output_locker = false;  ///< It comes with the socket in which the job's standard error lies.
  std::string closing_lines;
  bool has_forwarding_map = false;   ///< It comes with the BPF map by which samples reach the rings.
  bool has_excerpt_writers = false;  ///< Likewise for excerpts.
  bool has_excerpt_orders = false;

  static void fields(auto& self, auto&& field) {
    field(1, self.assignment);
    field(2, self.tasks);
    field(3, self.event_cpus);
    field(4, self.start);
    field(5, self.exits);
    field(6, self.finish);
    field(7, self.ready);
    field(8, self.done);
    field(9, self.problems);
    field(10, self.counted_task);
    field(11, self.has_output_locker);
    field(12, self.closing_lines);
    field(13, self.has_forwarding_map);
    field(14, self.has_excerpt_writers);
    field(15, self.has_excerpt_orders);
  }
};

}  // namespace jobwake
