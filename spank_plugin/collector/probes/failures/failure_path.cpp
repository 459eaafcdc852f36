#include "spank_plugin/collector/probes/failures/failure_path.hpp"

#include <algorithm>
#include <csignal>

#include "lib/binary/symbols.hpp"
#include "lib/frames/activity.hpp"
#include "lib/recording/failure_records.hpp"
#include "spank_plugin/collector/record/path_table.hpp"
#include "spank_plugin/collector/unwind/call_site.hpp"
#include "spank_plugin/collector/unwind/stack_memory.hpp"

namespace jobwake {
namespace {

/// More than a stack of 64 MiB can hold of most functions.
constexpr size_t max_failure_frames = size_t{1} << 20;

}  // namespace

CallPath path_at(const board::Moment& moment, const AddressSpace& space, Unwinder& unwinder) {
  Registers registers;
  for (uint8_t number = 0; number < Registers::count; ++number)
    registers.set(number, moment.registers[number]);
  LiveStack stack(moment.tid);
  // A call through a bad pointer has left its return address, and nothing else.
  const uint64_t pc = registers[Registers::pc];
  const auto return_address = moment.signal == SIGSEGV && moment.address == pc && !space.find(pc)
                                  ? stack.word_at(registers[Registers::sp])
                                  : std::nullopt;
  const bool bad_call = return_address && space.find(*return_address) &&
                        check_call(space, moment.tid, *return_address, pc) != CallEvidence::refuted;
  if (bad_call) {
    registers.set(Registers::pc, *return_address - 1);
    registers.set(Registers::sp, registers[Registers::sp] + Registers::return_address_bytes);
  }
  CallPath path;
  unwinder.unwind(space, moment.tid, registers, stack, path, max_failure_frames);
  if (bad_call) path.frames.insert(path.frames.begin(), Frame());
  return path;
}

const board::Moment* fault_being_handled(const board::Notice& notice, const CallPath& path,
                                         const AddressSpace& space) {
  for (auto frame = path.frames.rbegin(); frame != path.frames.rend(); ++frame) {
    for (const board::Moment& fault : notice.handled) {
      if (fault.tid != notice.now.tid) continue;
      const uint64_t pc = fault.registers[Registers::pc];
      const Mapping* mapping = space.find(pc);
      if (mapping ? frame->module == mapping->module.get() && frame->address == pc - mapping->bias
                  : !frame->module)
        return &fault;
    }
  }
  return nullptr;
}

bool is_stack_overflow(const board::Moment& fault) {
  constexpr uint64_t probed_bytes = 65536;
  constexpr uint64_t largest_frame_bytes = uint64_t{1} << 40;
  const uint64_t sp = fault.registers[Registers::sp];
  if (fault.signal != SIGSEGV || fault.address == 0) return false;
  if (fault.address < sp) return sp - fault.address <= probed_bytes;
  return fault.address - sp < largest_frame_bytes && !LiveStack(fault.tid).word_at(sp);
}

void drop_own_frames(CallPath& path) {
  const CodeModule* library = path.frames.front().module;
  path.frames.erase(path.frames.begin(), std::ranges::find_if(path.frames, [&](const Frame& frame) {
                      return frame.module != library;
                    }));
}

bool is_called_by_mpi(CallPath path) {
  drop_own_frames(path);
  const CodeModule* caller = path.frames.empty() ? nullptr : path.frames.front().module;
  return caller && caller->file() && defined_symbol(*caller->file(), "MPID_Abort");
}

bool is_after_main(const CallPath& path) {
  const auto is_of_libc = [](const Frame& frame) {
    return frame.module && role_of_function("", frame.module->record().path) == FrameRole::system;
  };
  // The outermost frame is the program's entry point.
  return path.complete && !path.frames.empty() &&
         std::all_of(path.frames.begin(), path.frames.end() - 1, is_of_libc);
}

uint32_t drop_middle_if_too_deep(CallPath& path) {
  if (path.frames.size() <= max_path_frames) return 0;
  const size_t omitted = path.frames.size() - 2 * frames_kept_at_each_end;
  path.frames.erase(path.frames.begin() + frames_kept_at_each_end,
                    path.frames.end() - frames_kept_at_each_end);
  return static_cast<uint32_t>(omitted);
}

}  // namespace jobwake
