// What a process's GPU tracer tells the collector, through the board's parcels and in the form of sized.hpp.
// Paths and names are numbered from 1, in the order in which they are first told.
#pragma once

#include "lib/recording/gpu_records.hpp"

namespace jobwake {

struct TracedCall {
  std::string function;
  std::string file;
  uint32_t line = 0;
  bool from_c = false;  ///< It is the first that one native frame of Python's loop runs.

  static void fields(auto& self, auto&& field) {
    field(1, self.function);
    field(2, self.file);
    field(3, self.line);
    field(4, self.from_c);
  }
};

struct TracedPath {
  std::vector<uint64_t> return_addresses;  ///< Innermost first.
  bool complete = false;
  std::vector<TracedCall> python_calls;  ///< Outermost first.

  static void fields(auto& self, auto&& field) {
    field(1, self.return_addresses);
    field(2, self.complete);
    field(3, self.python_calls);
  }
};

struct TraceMessage {
  std::vector<TracedPath> paths;
  std::vector<std::string> names;
  std::vector<GpuWork> work;  ///< Since the last message, without ids and ranks. Path 0 is unknown.
  uint64_t lost_records = 0;
  std::string cubin;
  std::vector<std::string> problems;

  static void fields(auto& self, auto&& field) {
    field(1, self.paths);
    field(2, self.names);
    field(3, self.work);
    field(4, self.lost_records);
    field(5, self.cubin);
    field(6, self.problems);
  }
};

/// For each process, and again for each node and step.
constexpr size_t max_traced_paths = 50'000;
constexpr size_t max_traced_names = 20'000;
constexpr size_t max_traced_name_bytes = 16384;

}  // namespace jobwake
