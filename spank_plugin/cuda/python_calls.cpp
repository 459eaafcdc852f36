#include "spank_plugin/cuda/python_calls.hpp"

#include <dlfcn.h>
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "lib/sys/unicode.hpp"

namespace jobwake {
namespace {

constexpr size_t most_python_calls = 256;
constexpr uint64_t most_letters = 1024;

template <class Value = uint64_t>
Value value_at(uint64_t address) {
  return *reinterpret_cast<const Value*>(address);
}

}  // namespace

PythonCalls::PythonCalls()
    : own_thread_state_(
          reinterpret_cast<uint64_t (*)()>(::dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState"))),
      line_of_offset_(reinterpret_cast<int (*)(uint64_t, int)>(::dlsym(RTLD_DEFAULT, "PyCode_Addr2Line"))) {
  const auto version = reinterpret_cast<const char* (*)()>(::dlsym(RTLD_DEFAULT, "Py_GetVersion"));
  if (!version || !own_thread_state_ || !line_of_offset_) return;
  const int minor = static_cast<int>(std::strtol(version() + std::strlen("3."), nullptr, 10));
  const auto* runtime = static_cast<const uint64_t*>(::dlsym(RTLD_DEFAULT, "_PyRuntime"));
  if (python::Layout layout{}; python::find_layout(minor, runtime, layout))
    layout_ = std::make_unique<python::Layout>(layout);
}

uint64_t PythonCalls::code_of(uint64_t frame) const {
  return value_at(frame + layout_->frame.code) & ~python::code_flags;
}

void PythonCalls::for_each_frame(const auto& visit) const {
  const uint64_t state = layout_ ? own_thread_state_() : 0;
  if (state == 0) return;
  const python::Layout& layout = *layout_;
  uint64_t frame = value_at(state + layout.thread.frame);
  if (frame != 0 && layout.thread.frame_in_c_frame != python::Layout::none)
    frame = value_at(frame + layout.thread.frame_in_c_frame);
  const auto is_entry = [&](uint64_t each) {
    return layout.frame.entry_flag == python::Layout::none ||
           value_at<uint8_t>(each + layout.frame.entry_flag) == layout.frame.entry_value;
  };
  const bool has_shims = layout.minor_version >= python::first_with_shims;
  for (size_t count = 0; frame != 0 && count < most_python_calls; ++count) {
    const uint64_t caller = value_at(frame + layout.frame.caller);
    if (!has_shims) {
      visit(frame, is_entry(frame));
    } else if (!is_entry(frame)) {
      visit(frame, caller != 0 && is_entry(caller));
    }
    frame = caller;
  }
}

int PythonCalls::offset_in_bytecode(uint64_t frame) const {
  const uint64_t place = frame + layout_->frame.instruction;
  if (layout_->frame.instruction_scale != 0)
    return value_at<int32_t>(place) * layout_->frame.instruction_scale;
  return static_cast<int>(value_at(place) - code_of(frame) - layout_->code.bytecode);
}

std::string PythonCalls::text_of(uint64_t object) const {
  const python::TextState state{value_at<uint32_t>(object + python::text_state_offset)};
  if (!state.is_compact()) return "";
  const uint64_t letters = object + (state.is_ascii() ? layout_->text.ascii : layout_->text.others);
  const uint64_t length = std::min(value_at(object + python::size_offset), most_letters);
  return utf8_of_python({reinterpret_cast<const char*>(letters), length * state.width()}, state.width());
}

uint64_t PythonCalls::key() const {
  uint64_t key = 0;
  for_each_frame([&](uint64_t frame, bool /*from_c*/) {
    constexpr uint64_t odd_multiplier = 0x9e3779b97f4a7c15;
    const uint64_t code = code_of(frame);
    // Another function's code may get the same address.
    for (const uint64_t word :
         {code, value_at(code + layout_->code.name), static_cast<uint64_t>(offset_in_bytecode(frame))})
      key = (std::rotl(key, 23) ^ word) * odd_multiplier;
  });
  return key;
}

std::vector<TracedCall> PythonCalls::describe() const {
  std::vector<TracedCall> calls;
  for_each_frame([&](uint64_t frame, bool from_c) {
    const uint64_t code = code_of(frame);
    std::string file = text_of(value_at(code + layout_->code.file));
    // From 3.13 on, a frame of the interpreter's own lies above each constructor.
    if (file == "__init__") {
      if (!calls.empty()) calls.back().from_c |= from_c;
      return;
    }
    const int line = line_of_offset_(code, offset_in_bytecode(frame));
    calls.push_back({text_of(value_at(code + layout_->code.name)), std::move(file),
                     static_cast<uint32_t>(std::max(line, 0)), from_c});
  });
  std::ranges::reverse(calls);
  return calls;
}

}  // namespace jobwake
