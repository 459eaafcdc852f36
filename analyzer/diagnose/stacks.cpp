#include "analyzer/diagnose/stacks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/policy.hpp"
#include "lib/frames/mpi_calls.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

void StackTable::use(const Recording& recording) {
  recording_ = &recording;
  sampled_ = IdMap();
}

bool StackTable::is_of_uncaught_exception(StackId id) const {
  return std::ranges::any_of(stacks_[id].frames,
                             [&](uint32_t frame) { return is_throwing(function_at(frame)); });
}

Stack StackTable::named(uint32_t path, uint32_t omitted_frames) {
  Stack stack;
  const Paths& paths = recording_->paths;
  for (uint32_t depth = 0; path >= first_path; path = paths.parent(path), ++depth) {
    if (omitted_frames > 0 && depth == frames_kept_at_each_end) {
      stack.frames.push_back(symbolizer_.marker(fmt::format("[{} more frames]", omitted_frames)));
    }
    const auto locations = symbolizer_.locations_of(symbolizer_.add_site(*recording_, paths.sites[path]));
    if (const Wait& wait = function_at(locations.front()).wait) {
      stack.wait = wait;
    } else {
      stack.frames.insert(stack.frames.end(), locations.rbegin(), locations.rend());
    }
  }
  stack.complete = path == complete_root && !stack.frames.empty();
  // A forked worker has never run what lies beyond its start.
  const auto start = std::ranges::find_if(
      stack.frames, [&](uint32_t frame) { return function_at(frame).meanings.has(Meaning::worker_start); });
  if (start != stack.frames.end()) stack.frames.erase(start + 1, stack.frames.end());
  for (const uint32_t frame : stack.frames) stack.meanings |= function_at(frame).meanings;
  find_communication(stack);
  return stack;
}

void StackTable::find_communication(Stack& stack) const {
  for (size_t frame = stack.frames.size(); frame-- > 0;) {
    const Function& function = function_at(stack.frames[frame]);
    // The outermost with the standard's name; a binding for Fortran may lie above it.
    if (function.role == FrameRole::collective || (!function.interpreted && is_mpi_function(function.name))) {
      stack.communication = frame;
      return;
    }
    if (!stack.communication && function.role == FrameRole::mpi) stack.communication = frame;
  }
}

void StackTable::find_own_frame(Stack& stack, const std::vector<std::string>& foreign) const {
  stack.own_frame.reset();
  const Names& names = symbolizer_.names();
  for (size_t frame = stack.communication ? *stack.communication + 1 : 0; frame < stack.frames.size();
       ++frame) {
    const Location& location = names.locations[stack.frames[frame]];
    const Function& function = names.functions[location.function];
    if (!names.is_of_program(stack.frames[frame]) || matches_any(foreign, function.name)) continue;
    const bool is_compiled_at_run_time = function.interpreted && function.module.empty();
    const bool is_telling = (location.line != 0 || is_compiled_at_run_time) && function.maker == Maker::user;
    const bool says_more =
        stack.own_frame && function.interpreted && function_at(stack.frames[*stack.own_frame]).is_unnamed();
    if (!stack.own_frame || is_telling || says_more) stack.own_frame = frame;
    if (is_telling) break;
  }
}

StackId StackTable::intern(Stack stack, const std::vector<std::string>& foreign) {
  find_own_frame(stack, foreign);
  const auto [entry, is_new] = ids_.try_emplace(stack, stacks_.size());
  if (is_new) stacks_.push_back(std::move(stack));
  return entry->second;
}

/// What lies below is the library's way of waiting, which differs from one moment to the next.
void StackTable::cut_at_call(Stack& stack, size_t call) {
  std::vector<uint32_t>& frames = stack.frames;
  frames.erase(frames.begin(), frames.begin() + static_cast<ptrdiff_t>(call));
  frames.front() = symbolizer_.without_line(frames.front());
  stack.wait = {};
  // Ranks that run Python are merged by its frames. A framework's own way to the call tells its user nothing.
  const auto is_python = [&](uint32_t frame) { return function_at(frame).interpreted; };
  const auto python = std::find_if(frames.begin() + 1, frames.end(), is_python);
  if (function_at(frames.front()).role != FrameRole::mpi && python != frames.end())
    frames.erase(frames.begin() + 1, python);
}

StackId StackTable::sampled(uint32_t path) {
  return sampled_.intern(path, [&] {
    Stack stack = named(path, 0);
    const auto gpu_call = std::find_if(stack.frames.rbegin(), stack.frames.rend(), [&](uint32_t frame) {
      return function_at(frame).role == FrameRole::cuda;
    });
    if (stack.communication) {
      cut_at_call(stack, *stack.communication);
      stack.communication = 0;
    } else if (gpu_call != stack.frames.rend()) {
      cut_at_call(stack, stack.frames.rend() - gpu_call - 1);
      stack.is_in_gpu_call = true;
    }
    return intern(std::move(stack));
  });
}

StackId StackTable::as_communication(StackId id) {
  Stack stack = stacks_[id];
  stack.communication = 0;
  return intern(std::move(stack));
}

StackId StackTable::with_call_of(StackId caller, StackId delegate) {
  Stack stack = stacks_[delegate];
  stack.frames.resize(1);
  std::ranges::copy(stacks_[caller].frames, std::back_inserter(stack.frames));
  stack.complete = stacks_[caller].complete;
  cut_at_call(stack, 0);
  return intern(std::move(stack));
}

StackId StackTable::exact(const Failure& failure) {
  const auto own = std::ranges::find_if(recording_->failures,
                                        [&](const Failure& each) { return each.process == failure.process; });
  return own == recording_->failures.end() ? unknown_stack : intern(named(own->path, own->omitted_frames));
}

StackId StackTable::told(const std::vector<NamedPlace>& places) {
  Stack stack{.complete = !places.empty()};
  for (const NamedPlace& place : places) {
    const std::string name = place.function.empty() ? std::string(base_name(place.file)) : place.function;
    stack.frames.push_back(symbolizer_.named_place(name, place.file, place.line));
  }
  return intern(std::move(stack));
}

bool StackTable::has_own_line(StackId id) const {
  const Stack& stack = stacks_[id];
  return stack.own_frame && symbolizer_.names().locations[stack.frames[*stack.own_frame]].line != 0;
}

bool StackTable::is_in_interpreter(StackId id) const {
  const Stack& stack = stacks_[id];
  return stack.own_frame && function_at(stack.frames[*stack.own_frame]).maker == Maker::python_library &&
         std::ranges::none_of(stack.frames, [&](uint32_t frame) { return function_at(frame).interpreted; });
}

StackId StackTable::within_runtime(StackId id, const UserThreads& runtime) {
  Stack stack = stacks_[id];
  const auto entry = std::ranges::find_if(stack.frames, [&](uint32_t frame) {
    return matches_any(runtime.entry_functions, function_at(frame).name);
  });
  if (entry != stack.frames.end()) {
    stack.frames.erase(entry + 1, stack.frames.end());
    stack.complete = true;
  }
  if (stack.communication >= stack.frames.size()) stack.communication.reset();
  return intern(std::move(stack), runtime.runtime_functions);
}

void StackTable::move_to(Diagnosis& diagnosis) {
  diagnosis.notes.insert(diagnosis.notes.end(), symbolizer_.problems().begin(), symbolizer_.problems().end());
  diagnosis.names = symbolizer_.take_names();
  diagnosis.stacks = std::move(stacks_);
}

}  // namespace jobwake
