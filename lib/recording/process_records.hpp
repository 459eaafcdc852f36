// The records of a step's processes and threads. Times count from the step's start on the node.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/recording/trouble_records.hpp"

namespace jobwake {

/// A task or one of its descendants.
struct Process {
  uint32_t id = 0;
  uint32_t parent = 0;  ///< A process id; 0 for a task.
  uint32_t task = 0;
  uint32_t rank = 0;
  uint32_t pid = 0;
  std::string program;  ///< The path of its latest exec.
  uint32_t exec_count = 0;
  uint64_t peak_rss_bytes = 0;
  uint32_t folded = 0;  ///< How many more ended processes of this rank and program it stands for.
  uint64_t cpu_us = 0;  ///< At least: by its own clock, and by the threads that began after its last reading.
  bool launched = false;  ///< `rank` is the one that mpirun or a like launcher gave it or its ancestor.
  /// Of a task: its CPU time with that of all its descendants, also those that ended unseen; 0 if unknown.
  uint64_t family_cpu_us = 0;
  uint64_t reserved_bytes = 0;  ///< Its private, writable address space when it was last seen.
  /// The most that all processes of its rank held together, at a moment when it was the largest of them.
  uint64_t rank_peak_bytes = 0;
  bool has_final_usage = false;    ///< `cpu_us` and the next two are the kernel's, from its exit.
  uint64_t stored_read_bytes = 0;  ///< See `Traffic`.
  uint64_t stored_written_bytes = 0;
  uint32_t failures = 0;  ///< Of those that it stands for, the ones whose parent saw them end badly.
  /// Those that it had at its exec, one NAME=NUMBER on each line. Only one with several threads has them
  /// read.
  std::optional<std::string> thread_variables;
  uint32_t wait_status = 0;  ///< As its parent saw it, if it has ended badly.
  /// A library has started it to work for its parent, as Python's multiprocessing does its fork server.
  bool is_helper = false;

  static void fields(auto& self, auto&& field) {
    field(1, self.id);
    field(2, self.parent);
    field(3, self.task);
    field(4, self.rank);
    field(5, self.pid);
    field(6, self.program);
    field(7, self.exec_count);
    field(8, self.peak_rss_bytes);
    field(9, self.folded);
    field(10, self.launched);
    field(11, self.cpu_us);
    field(12, self.family_cpu_us);
    field(13, self.reserved_bytes);
    field(14, self.rank_peak_bytes);
    field(15, self.has_final_usage);
    field(16, self.stored_read_bytes);
    field(17, self.stored_written_bytes);
    field(18, self.failures);
    field(19, self.thread_variables);
    field(20, self.wait_status);
    field(21, self.is_helper);
  }
};

/// The four add up to the wall time for which the thread was recorded.
struct ThreadTimes {
  uint64_t running_us = 0;
  uint64_t waiting_us = 0;  ///< Runnable, but without a CPU.
  uint64_t blocked_us = 0;
  uint64_t unobserved_us = 0;  ///< Off the CPU between the last look at the thread and its exit.

  uint64_t wall_us() const { return running_us + waiting_us + blocked_us + unobserved_us; }
  void operator+=(const ThreadTimes& more) {
    running_us += more.running_us;
    waiting_us += more.waiting_us;
    blocked_us += more.blocked_us;
    unobserved_us += more.unobserved_us;
  }

  static void fields(auto& self, auto&& field) {
    field(1, self.running_us);
    field(2, self.waiting_us);
    field(3, self.blocked_us);
    field(4, self.unobserved_us);
  }
};

/// What tells the channels of a thread's reads, or of its writes. The kernel counts the bytes of all
/// together.
struct Traffic {
  /// What went to a disk or a file server, or came from one and not from the cache.
  uint64_t stored_bytes = 0;
  std::vector<uint64_t> samples;  ///< In such a call, by `Channel`.
  uint32_t blocked_on = 0;        ///< A bit for each `Channel`.

  void add_samples(size_t channel, uint64_t count) {
    if (samples.size() <= channel) samples.resize(channel + 1);
    samples[channel] += count;
  }
  void operator+=(const Traffic& more) {
    stored_bytes += more.stored_bytes;
    for (size_t channel = 0; channel < more.samples.size(); ++channel)
      add_samples(channel, more.samples[channel]);
    blocked_on |= more.blocked_on;
  }
  bool operator==(const Traffic&) const = default;
  static constexpr bool is_left_out_if_empty = true;

  static void fields(auto& self, auto&& field) {
    field(1, self.stored_bytes);
    field(2, self.samples);
    field(3, self.blocked_on);
  }
};

struct Thread {
  uint32_t id = 0;
  uint32_t process = 0;
  uint32_t tid = 0;
  std::string name;
  bool main = false;  ///< The first thread of its process.
  uint64_t started_us = 0;
  bool ended = false;
  ThreadTimes times;
  std::vector<uint32_t> cpus;  ///< Its latest binding.
  uint64_t read_bytes = 0;
  uint64_t written_bytes = 0;
  uint32_t folded = 0;  ///< How many more ended threads of this process it stands for.
  /// The latest comes last. Before it may come the one at SIGTERM or at its failure, and the last that was
  /// long.
  std::vector<Standing> standings;
  Traffic reads;
  Traffic writes;

  static void fields(auto& self, auto&& field) {
    field(1, self.id);
    field(2, self.process);
    field(3, self.tid);
    field(4, self.name);
    field(5, self.main);
    field(6, self.started_us);
    field(7, self.ended);
    field(8, self.times);
    field(9, self.cpus);
    field(10, self.read_bytes);
    field(11, self.written_bytes);
    field(12, self.folded);
    field(13, self.standings);
    field(14, self.reads);
    field(15, self.writes);
  }
};

}  // namespace jobwake
