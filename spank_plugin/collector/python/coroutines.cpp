#include "spank_plugin/collector/python/coroutines.hpp"

#include <unordered_map>

namespace jobwake::python {
namespace {

/// A search of so many takes about a tenth of a second.
constexpr size_t most_objects = 100'000;
constexpr size_t most_coroutines = 10'000;

/// 0 unless it has begun and awaits something.
uint64_t suspended_frame(uint64_t coroutine, const Layout& layout, RemoteMemory& memory) {
  if (layout.coroutine.state == Layout::none) {
    const uint64_t frame = memory.get(coroutine + layout.coroutine.frame).value_or(0);
    return memory.get<int32_t>(frame + layout.frame.instruction).value_or(-1) >= 0 ? frame : 0;
  }
  const int8_t state = memory.get<int8_t>(coroutine + layout.coroutine.state).value_or(0);
  return state >= layout.coroutine.least_suspended && state <= layout.coroutine.most_suspended
             ? coroutine + layout.coroutine.frame
             : 0;
}

void add_call(uint64_t frame, const Layout& layout, RemoteMemory& memory, CodeObjects& codes, Calls& calls) {
  const std::optional<Code> code =
      codes.at(memory.get(frame + layout.frame.code).value_or(0) & ~code_flags, layout, memory);
  if (code)
    calls.push_back(
        {*code, code->line_of_frame(memory.get(frame + layout.frame.instruction).value_or(0), layout)});
}

}  // namespace

Coroutines find_coroutines(const Interpreter& interpreter, pid_t thread, CodeObjects& codes) {
  const Layout& layout = *interpreter.layout();
  RemoteMemory memory(thread);
  const auto word = [&](uint64_t address) { return memory.get(address).value_or(0); };
  const auto before = [&](uint64_t link) { return word(link + previous_link_offset) & ~link_flags; };
  std::unordered_map<uint64_t, bool> is_coroutine_type;
  Coroutines found;
  size_t objects = 0;
  const uint64_t generations =
      word(interpreter.runtime() + layout.runtime.first_interpreter) + layout.coroutine.generations;
  for (uint64_t generation = 0; generation < generation_count; ++generation) {
    const uint64_t head = generations + generation * generation_bytes;
    for (uint64_t link = before(head); link != head && link != 0; link = before(link)) {
      if (++objects > most_objects || found.calls.size() == most_coroutines) {
        found.is_whole = false;
        return found;
      }
      const uint64_t object = link + link_bytes;
      const auto [type, is_new] = is_coroutine_type.try_emplace(word(object + type_offset));
      if (is_new) type->second = has_type(object, "coroutine", memory);
      const uint64_t frame = type->second ? suspended_frame(object, layout, memory) : 0;
      if (frame != 0) add_call(frame, layout, memory, codes, found.calls);
    }
  }
  return found;
}

}  // namespace jobwake::python
