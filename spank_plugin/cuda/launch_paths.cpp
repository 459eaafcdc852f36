#include "spank_plugin/cuda/launch_paths.hpp"

#include <unwind.h>

#include <utility>

namespace jobwake {
namespace {

constexpr size_t max_launch_frames = 512;
constexpr size_t max_nodes = 200'000;

}  // namespace

uint32_t LaunchPaths::recognise(uintptr_t stack_pointer) const {
  const auto root = roots_.find(stack_pointer);
  // Each word that matches proves the frame above it, and so the place of the next word.
  for (uint32_t id = root == roots_.end() ? 0 : nodes_[root->second].first_caller; id != 0;) {
    const Node& node = nodes_[id];
    const bool matches = *node.frame.slot == node.frame.address;
    if (matches && node.path != 0) return node.path;
    id = matches ? node.first_caller : node.next_sibling;
  }
  return 0;
}

void LaunchPaths::remember(uintptr_t stack_pointer, const std::vector<Return>& frames, uint32_t path) {
  if (nodes_.size() > max_nodes) {
    roots_.clear();
    nodes_.resize(1);
  }
  const auto add = [&](Node node) {
    nodes_.push_back(node);
    return static_cast<uint32_t>(nodes_.size() - 1);
  };
  uint32_t& root = roots_[stack_pointer];
  if (root == 0) root = add({});
  uint32_t callee = root;
  for (const Return& frame : frames) {
    uint32_t id = nodes_[callee].first_caller;
    while (id != 0 && nodes_[id].frame != frame) id = nodes_[id].next_sibling;
    if (id == 0) {
      id = add({.frame = frame, .next_sibling = nodes_[callee].first_caller});
      nodes_[callee].first_caller = id;
    }
    callee = id;
  }
  nodes_[callee].path = path;
}

uint32_t LaunchPaths::number(TracedPath path) {
  if (const auto known = numbers_.find(path.return_addresses); known != numbers_.end()) return known->second;
  if (numbers_.size() == max_traced_paths) return 0;
  numbers_.emplace(path.return_addresses, numbers_.size() + 1);
  native_paths_.push_back(std::move(path));
  return static_cast<uint32_t>(numbers_.size());
}

/// One native path through the interpreter serves many Python lines.
uint32_t LaunchPaths::with_python(uint32_t native, uint64_t key) {
  if (const auto known = told_.find({native, key}); known != told_.end()) return known->second;
  if (native == 0 || told_.size() == max_traced_paths) return 0;
  new_paths_.push_back(native_paths_[native]);
  new_paths_.back().python_calls = python_.describe();
  return told_.emplace(std::pair(native, key), told_.size() + 1).first->second;
}

uint32_t LaunchPaths::current() {
  const auto own_frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  const uint64_t python_key = python_.key();
  if (const std::lock_guard lock(mutex_); const uint32_t path = recognise(own_frame))
    return with_python(path, python_key);

  struct Walk {
    uintptr_t own_frame;
    TracedPath path;
    std::vector<Return> frames;
    bool comparable = true;
  } walk{own_frame};
  walk.frames.reserve(max_launch_frames);
  walk.path.return_addresses.reserve(max_launch_frames);
  // The compiler's own unwinder, as for an exception.
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        Walk& so_far = *static_cast<Walk*>(data);
        const uintptr_t stack_pointer = _Unwind_GetCFA(context);
        int after_signal = 0;
        const uintptr_t address = _Unwind_GetIPInfo(context, &after_signal);
        so_far.path.complete = address == 0;
        if (address == 0 || so_far.frames.size() == max_launch_frames) return _URC_END_OF_STACK;
        if (so_far.frames.empty() && stack_pointer <= so_far.own_frame) return _URC_NO_REASON;
        const Return frame{reinterpret_cast<const uint64_t*>(stack_pointer) - 1, address};
        so_far.comparable = so_far.comparable && !after_signal && *frame.slot == address;
        so_far.frames.push_back(frame);
        so_far.path.return_addresses.push_back(address);
        return _URC_NO_REASON;
      },
      &walk);
  walk.path.return_addresses.shrink_to_fit();

  const std::lock_guard lock(mutex_);
  const uint32_t path = number(std::move(walk.path));
  if (walk.comparable && path != 0 && !walk.frames.empty()) remember(own_frame, walk.frames, path);
  return with_python(path, python_key);
}

std::vector<TracedPath> LaunchPaths::take_new() {
  const std::lock_guard lock(mutex_);
  return std::exchange(new_paths_, {});
}

}  // namespace jobwake
