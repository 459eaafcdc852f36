#include "spank_plugin/collector/python/stack_reader.hpp"

#include <fmt/format.h>

#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/thread_ids.hpp"
#include "spank_plugin/protocol/excerpt_layout.hpp"

namespace jobwake::python {
namespace {

constexpr int most_states = 16384;
constexpr size_t most_frames = 8192;
constexpr int attempts = 4;

/// From 3.13 on, a frame of the interpreter's own lies above each constructor.
bool is_interpreters_own(const Code& code) { return code.known.function->file == "__init__"; }

uint64_t innermost_frame(uint64_t state, const Layout& layout, RemoteMemory& memory) {
  const uint64_t frame = memory.get(state + layout.thread.frame).value_or(0);
  const int32_t further = layout.thread.frame_in_c_frame;
  return further == Layout::none ? frame : memory.get(frame + further).value_or(0);
}

}  // namespace

void StackReader::find_state(const Interpreter& interpreter, pid_t thread, RemoteMemory& memory) {
  const Layout& layout = *interpreter.layout();
  const auto word = [&](uint64_t address) { return memory.get(address).value_or(0); };
  const auto id = static_cast<uint32_t>(inner_id_of(thread));
  const auto is_the_threads = [&](uint64_t state) {
    if (layout.thread.native_id != Layout::none && word(state + layout.thread.native_id) == id) return true;
    // Some releases leave the parent's id there after a fork.
    const uint64_t pthread = word(state + layout.thread.pthread);
    return std::ranges::any_of(tid_offsets(),
                               [&](uint64_t offset) { return memory.get<uint32_t>(pthread + offset) == id; });
  };
  int left = most_states;
  state_ = 0;
  for (uint64_t each = word(interpreter.runtime() + layout.runtime.first_interpreter); each && --left > 0;
       each = word(each + layout.runtime.next_interpreter)) {
    for (uint64_t state = word(each + layout.runtime.first_thread); state && --left > 0;
         state = word(state + next_thread_offset)) {
      if (!is_the_threads(state) || innermost_frame(state, layout, memory) == 0) continue;
      state_ = state;
      pthread_ = word(state + layout.thread.pthread);
      return;
    }
  }
}

std::vector<StackReader::RawCall> StackReader::walk(const Layout& layout, RemoteMemory& memory) const {
  std::vector<RawCall> calls;
  uint64_t frame = innermost_frame(state_, layout, memory);
  for (size_t depth = 0; frame != 0 && depth < most_frames; ++depth) {
    const auto has = [&](int32_t flag, int32_t value) { return memory.get<uint8_t>(frame + flag) == value; };
    const auto caller = memory.get(frame + layout.frame.caller);
    if (!caller) break;
    const bool from_c =
        layout.frame.entry_flag == Layout::none || has(layout.frame.entry_flag, layout.frame.entry_value);
    if (!from_c || layout.minor_version < first_with_shims) {
      calls.push_back({memory.get(frame + layout.frame.code).value_or(0) & ~code_flags,
                       memory.get(frame + layout.frame.instruction).value_or(0), from_c});
    } else if (!calls.empty()) {
      calls.back().from_c = true;
    }
    if (*caller == 0 && has(layout.frame.root_flag, layout.frame.root_value))
      return {calls.rbegin(), calls.rend()};
    frame = *caller;
  }
  return {};
}

Calls StackReader::attempt(const Interpreter& interpreter, pid_t thread) {
  const Layout& layout = *interpreter.layout();
  RemoteMemory first_look(thread);
  if (first_look.get(state_ + layout.thread.pthread) != pthread_ ||
      innermost_frame(state_, layout, first_look) == 0)
    find_state(interpreter, thread, first_look);
  const std::vector<RawCall> before = walk(layout, first_look);
  RemoteMemory memory(thread);
  const std::vector<RawCall> raw = walk(layout, memory);

  Calls calls;
  for (const RawCall& each : raw) {
    const auto code = codes_.at(each.code, layout, memory);
    if (!code) return {};
    if (is_interpreters_own(*code)) continue;
    calls.push_back({*code, code->line_of_frame(each.instruction, layout), each.from_c});
    // Callees are read first, so those of a frame that has just been replaced may be its predecessor's.
    const auto depth = static_cast<size_t>(&each - raw.data());
    if (depth < before.size() && before[depth].code != each.code) break;
  }
  return calls;
}

Calls StackReader::read(const Interpreter& interpreter, pid_t thread) {
  Calls calls = attempt(interpreter, thread);
  for (int i = 1; i < attempts && calls.empty() && state_ != 0; ++i) calls = attempt(interpreter, thread);
  return calls;
}

void StackReader::order_frames(const Layout& layout, ExcerptOrder& order) const {
  static_assert(Layout::none == excerpt_layout::no_offset);
  constexpr int32_t word = sizeof(uint64_t);
  const auto& frame = layout.frame;
  const auto frame_bytes =
      static_cast<uint32_t>(std::max({frame.caller + word, frame.code + word, frame.instruction + word,
                                      frame.entry_flag + 1, frame.root_flag + 1}));
  order.want_frames({state_, static_cast<uint32_t>(layout.thread.frame), layout.thread.frame_in_c_frame,
                     frame_bytes, static_cast<uint32_t>(frame.caller), static_cast<uint32_t>(frame.code),
                     code_flags});
}

StackReader::Excerpted StackReader::read_excerpts(const Layout& layout, pid_t thread,
                                                  const Excerpts& excerpts) {
  RemoteMemory then(excerpts);
  RemoteMemory now(thread);
  Excerpted found;
  if (then.get(state_ + layout.thread.pthread) != pthread_) return found;
  const std::vector<RawCall> raw = walk(layout, then);
  found.calls.reserve(raw.size());
  for (const RawCall& each : raw) {
    std::optional<Code> code = codes_.known_at(each.code, layout, then);
    if (!code) {
      code = codes_.still_at(each.code, layout, then, now);
      found.has_new_code = true;
      found.has_fleeting_code |= !code || code->known.function->name == "<module>";
    }
    if (!code) {
      found.calls.push_back({{ScriptModule::instance().unseen()}, 0, each.from_c});
    } else if (!is_interpreters_own(*code)) {
      found.calls.push_back({*code, code->line_of_frame(each.instruction, layout), each.from_c});
    }
  }
  return found;
}

}  // namespace jobwake::python
