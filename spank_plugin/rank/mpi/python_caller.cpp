#include "spank_plugin/rank/mpi/python_caller.hpp"

#include "lib/arch/python_layouts.hpp"
#include "lib/frames/mpi_table.hpp"
#include "spank_plugin/rank/address_room.hpp"
#include "spank_plugin/rank/modules.hpp"
#include "spank_plugin/rank/strings.hpp"

namespace jobwake::rank {
namespace {

constinit AddressRange mpi4py_range;
python::Layout python_layout;
constinit Next<uint64_t(), Among::all_modules> own_thread_state("PyGILState_GetThisThreadState");
constinit Next<int(uint64_t, int), Among::all_modules> line_of_offset("PyCode_Addr2Line");

template <class Value = uint64_t>
Value value_at(uint64_t address) {
  return *reinterpret_cast<const Value*>(address);
}

bool learn_layout() {
  auto* version = reinterpret_cast<const char* (*)()>(find_function("Py_GetVersion", Among::all_modules));
  const char* minor = version ? after(version(), "3.") : nullptr;
  if (!minor || !own_thread_state.get() || !line_of_offset.get()) return false;
  const auto* runtime = static_cast<const uint64_t*>(find_function("_PyRuntime", Among::all_modules));
  return python::find_layout(static_cast<int>(take_number(minor)), runtime, python_layout);
}

uint64_t innermost_python_frame(const python::Layout& layout) {
  const uint64_t state = own_thread_state.get()();
  uint64_t frame = state ? value_at(state + layout.thread.frame) : 0;
  if (frame && layout.thread.frame_in_c_frame != python::Layout::none)
    frame = value_at(frame + layout.thread.frame_in_c_frame);
  const bool is_shim = frame && layout.minor_version >= python::first_with_shims &&
                       value_at<uint8_t>(frame + layout.frame.entry_flag) == layout.frame.entry_value;
  return is_shim ? 0 : frame;
}

/// Of a text that is too long it takes the end, which has a file's name.
template <size_t room>
void copy_text(uint64_t object, char32_t (&text)[room]) {
  const python::TextState state{value_at<uint32_t>(object + python::text_state_offset)};
  if (!state.is_compact()) return;
  const uint64_t length = value_at(object + python::size_offset);
  const uint64_t first = length < room ? 0 : length - (room - 1);
  const uint64_t letters = object + (state.is_ascii() ? python_layout.text.ascii : python_layout.text.others);
  for (uint64_t i = first; i < length; ++i) {
    const uint64_t at = letters + i * state.width();
    text[i - first] = state.width() == 1   ? value_at<uint8_t>(at)
                      : state.width() == 2 ? value_at<uint16_t>(at)
                                           : value_at<uint32_t>(at);
  }
}

}  // namespace

void note_mpi4py(const dl_phdr_info& module) {
  if (!learn_layout()) return;
  for (int i = 0; i < module.dlpi_phnum; ++i) {
    const ElfW(Phdr)& segment = module.dlpi_phdr[i];
    const uint64_t start = module.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
      mpi4py_range = {start, start + segment.p_memsz};
  }
}

PythonCaller python_caller(uint64_t return_address) {
  if (return_address < mpi4py_range.start || return_address >= mpi4py_range.end) return {};
  const python::Layout& layout = python_layout;
  const uint64_t frame = innermost_python_frame(layout);
  if (!frame) return {};
  const uint64_t code = value_at(frame + layout.frame.code) & ~python::code_flags;
  const uint64_t place = frame + layout.frame.instruction;
  const uint64_t offset = layout.frame.instruction_scale == 0
                              ? value_at(place) - (code + layout.code.bytecode)
                              : int64_t{value_at<int32_t>(place)} * layout.frame.instruction_scale;
  // Another function's code may get the same address.
  return {code, offset, scramble(code + value_at<uint32_t>(code + layout.code.first_line)) + offset};
}

[[gnu::noinline]] void describe(const PythonCaller& caller, board::PythonPlace& place) {
  const int line = line_of_offset.get()(caller.code, static_cast<int>(caller.offset));
  place.line = line > 0 ? line : 0;
  copy_text(value_at(caller.code + python_layout.code.name), place.function);
  copy_text(value_at(caller.code + python_layout.code.file), place.file);
}

}  // namespace jobwake::rank
