// What was read inside a process's runtimes: MPI's queues, and threads that the kernel does not know.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobwake {

constexpr size_t max_pending_messages = 256;

struct PendingMessage {
  bool is_send = false;
  uint64_t communicator = 0;  ///< The library's number for it.
  std::string communicator_name;
  std::optional<uint32_t> peer;        ///< In the communicator. None for MPI_ANY_SOURCE.
  std::optional<uint32_t> world_peer;  ///< In MPI_COMM_WORLD, if that is known.
  std::optional<uint32_t> tag;         ///< None for MPI_ANY_TAG.
  uint64_t bytes = 0;
  bool matched = false;  ///< Its transfer has begun.
  bool awaited = false;  ///< A call is known to wait for it.

  static void fields(auto& self, auto&& field) {
    field(1, self.is_send);
    field(2, self.communicator);
    field(3, self.communicator_name);
    field(4, self.peer);
    field(5, self.world_peer);
    field(6, self.tag);
    field(7, self.bytes);
    field(8, self.matched);
    field(9, self.awaited);
  }
};

/// The program's own sends and receives that have not completed. Those of collective calls are not among
/// them.
struct MessageQueues {
  uint32_t process = 0;
  uint64_t time_us = 0;
  std::string problem;  ///< Why they could not be read.
  std::vector<PendingMessage> pending;
  uint64_t omitted = 0;
  uint32_t world_rank = 0;

  static void fields(auto& self, auto&& field) {
    field(1, self.process);
    field(2, self.time_us);
    field(3, self.problem);
    field(4, self.pending);
    field(5, self.omitted);
    field(6, self.world_rank);
  }
};

/// Up to this many threads are listed one by one.
constexpr size_t max_listed_user_threads = 1000;

/// Threads with the same state and call path.
struct UserThreadGroup {
  std::string state;
  uint32_t path = 0;
  uint32_t count = 0;
  std::vector<std::string> names;  ///< Of all, or of the first few.
  bool running = false;            ///< Then it has no path of its own, but that of its OS thread.
  uint32_t tid = 0;                ///< Of that thread, if it is known.

  static void fields(auto& self, auto&& field) {
    field(1, self.state);
    field(2, self.path);
    field(3, self.count);
    field(4, self.names);
    field(5, self.running);
    field(6, self.tid);
  }
};

/// The `runtime` of Python's pending coroutines. Each has one frame.
constexpr std::string_view runtime_of_coroutines = "asyncio";

struct UserThreads {
  uint32_t process = 0;
  uint64_t time_us = 0;
  std::string runtime;
  std::string problem;  ///< Why some or all are missing.
  std::vector<UserThreadGroup> groups;
  std::vector<std::string> entry_functions;    ///< Patterns for those that a stack starts in.
  std::vector<std::string> runtime_functions;  ///< Patterns for those that are not the program's own.

  static void fields(auto& self, auto&& field) {
    field(1, self.process);
    field(2, self.time_us);
    field(3, self.runtime);
    field(4, self.problem);
    field(5, self.groups);
    field(6, self.entry_functions);
    field(7, self.runtime_functions);
  }
};

}  // namespace jobwake
