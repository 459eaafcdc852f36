#include "spank_plugin/collector/python/interleave.hpp"

namespace jobwake::python {

void interleave(CallPath& path, std::span<const size_t> loops, const Calls& calls,
                const Interpreter& interpreter, size_t kept_frames) {
  ScriptModule& scripts = ScriptModule::instance();
  // Each loop runs the calls from one that came from C up to the next. An incomplete path lacks the outer
  // loops.
  const auto from_c = std::ranges::count_if(calls, [](const Call& call) { return call.from_c; });
  ptrdiff_t due = path.complete ? 0 : std::max<ptrdiff_t>(0, from_c - std::ssize(loops));
  auto next = calls.begin();
  auto loop = loops.rbegin();
  std::vector<Frame> frames;
  for (size_t i = path.frames.size(); i-- > 0;) {
    const Frame& frame = path.frames[i];
    if (loop == loops.rend() || i != *loop) {
      const bool is_entry_point = path.complete && frames.empty();
      if (i < kept_frames || is_entry_point || !interpreter.owns(frame)) frames.push_back(frame);
      continue;
    }
    const bool is_innermost = ++loop == loops.rend();
    const bool after_native =
        frames.empty() || !frames.back().module || frames.back().module->record().id != script_module;
    if (next == calls.end() && after_native) frames.push_back(scripts.frame(scripts.unseen(), 0));
    for (++due; next != calls.end() && (is_innermost || due > 0 || !next->from_c); ++next) {
      due -= next->from_c;
      frames.push_back(scripts.frame(next->code.known, next->line));
    }
  }
  path.frames.assign(frames.rbegin(), frames.rend());
}

}  // namespace jobwake::python
