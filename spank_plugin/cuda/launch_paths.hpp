// Numbers the call paths from which GPU work is launched. Thread-safe.
//
// Unwinding costs several times as much as a launch. So each path is unwound once, and remembered by where on
// the stack its return addresses lie. A later launch with the same stack pointer only compares those words.
#pragma once

#include <map>
#include <mutex>
#include <unordered_map>

#include "spank_plugin/cuda/python_calls.hpp"
#include "spank_plugin/protocol/trace_messages.hpp"

namespace jobwake {

class LaunchPaths {
 public:
  /// That of the caller; 0 if there are too many.
  [[gnu::noinline]] uint32_t current();

  /// The paths that have been numbered since the last call.
  std::vector<TracedPath> take_new();

 private:
  struct Return {
    const uint64_t* slot;
    uint64_t address;
    bool operator==(const Return&) const = default;
  };
  /// A tree from the innermost frame outwards. A node with a path has no callers.
  struct Node {
    Return frame{};
    uint32_t first_caller = 0;
    uint32_t next_sibling = 0;
    uint32_t path = 0;
  };

  uint32_t recognise(uintptr_t stack_pointer) const;
  uint32_t number(TracedPath path);
  uint32_t with_python(uint32_t native, uint64_t key);
  void remember(uintptr_t stack_pointer, const std::vector<Return>& frames, uint32_t path);

  std::mutex mutex_;
  std::unordered_map<uintptr_t, uint32_t> roots_;
  std::vector<Node> nodes_{1};
  std::map<std::vector<uint64_t>, uint32_t> numbers_;
  std::vector<TracedPath> native_paths_{1};  ///< By their numbers.
  std::map<std::pair<uint32_t, uint64_t>, uint32_t>
      told_;  ///< By the native path and the key of its Python calls.
  std::vector<TracedPath> new_paths_;
  PythonCalls python_;
};

}  // namespace jobwake
