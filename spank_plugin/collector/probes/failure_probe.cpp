#include "spank_plugin/collector/probes/failure_probe.hpp"

#include <csignal>

#include "lib/binary/symbols.hpp"
#include "spank_plugin/board/bell.hpp"
#include "spank_plugin/collector/track/rank_naming.hpp"
#include "spank_plugin/collector/unwind/call_site.hpp"

namespace jobwake {
namespace {

/// More than a stack of 64 MiB can hold of most functions.
constexpr size_t max_failure_frames = size_t{1} << 20;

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

/// The outermost fault whose handler the path is still in, if any.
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

/// Drops the rank library's own frames, which a call has at its inner end.
void drop_own_frames(CallPath& path) {
  const CodeModule* library = path.frames.front().module;
  path.frames.erase(path.frames.begin(), std::ranges::find_if(path.frames, [&](const Frame& frame) {
                      return frame.module != library;
                    }));
}

/// Whether the library's caller is in a file that has an MPI linked into it.
bool is_called_by_mpi(CallPath path) {
  drop_own_frames(path);
  const CodeModule* caller = path.frames.empty() ? nullptr : path.frames.front().module;
  return caller && caller->file() && defined_symbol(*caller->file(), "MPID_Abort");
}

uint32_t drop_middle_if_too_deep(CallPath& path) {
  if (path.frames.size() <= max_path_frames) return 0;
  const size_t omitted = path.frames.size() - 2 * frames_kept_at_each_end;
  path.frames.erase(path.frames.begin() + frames_kept_at_each_end,
                    path.frames.end() - frames_kept_at_each_end);
  return static_cast<uint32_t>(omitted);
}

}  // namespace

bool FailureProbe::gather() {
  shared_.unanswered = false;
  for (uint32_t place = 0; place < std::min(shared_.notice_places.used.load(), board::max_notices); ++place) {
    if (shared_.notice_places.fills[place] != board::Fill::full) continue;
    places_.push_back(place);
    // Before it is seen waiting for the answer.
    if (LiveThread* thread = table_.find(shared_.notices[place].now.tid)) thread->log.standstill().keep();
  }
  return !places_.empty();
}

void FailureProbe::record_gathered(BellCall& call) {
  for (const uint32_t place : places_) {
    const bool fatal = record(shared_.notices[place], scheduler_.unwinders().front());
    if (fatal) call.has_fatal_failure = true;
  }
}

bool FailureProbe::record(board::Notice& posted, Unwinder& unwinder) {
  const board::Notice notice = posted;
  LiveThread* thread = table_.find(notice.now.tid);
  if (!thread || thread->process->pid != notice.pid) return false;
  table_.reread_mappings(*thread->process);
  name_new_ranks(table_, recorder_);
  const AddressSpace& space = *thread->process->space;
  const Process& process = recorder_.process(thread->process->id);
  Failure failure{.process = process.id,
                  .thread = thread->log.record().id,
                  .task = process.task,
                  .rank = process.rank,
                  .time_us = recorder_.offset_us(Instant(Duration(notice.time_ns))),
                  .peers_depend = notice.peers_depend != 0,
                  .is_task = process.parent == 0};

  CallPath path = path_at(notice.now, space, unwinder);
  const bool is_message = notice.kind == board::Notice::Kind::mpi_message;
  if (is_message && !is_called_by_mpi(path)) return false;
  if (is_message) posted.kind = board::Notice::Kind::mpi_error;
  const board::Moment* fault = fault_being_handled(notice, path, space);
  if (fault) path = path_at(*fault, space, unwinder);
  if (!fault && notice.kind == board::Notice::Kind::signal) fault = &notice.now;
  if (fault) {
    failure.code = fault->signal;
    failure.signal_code = fault->signal_code;
    failure.address = fault->address;
    failure.sender_pid = fault->sender_pid;
    failure.stack_overflow = is_stack_overflow(*fault);
  } else {
    failure.kind = notice.kind == board::Notice::Kind::exit ? Failure::Kind::exit : Failure::Kind::mpi_abort;
    failure.code = notice.code;
    failure.inside_mpi = is_message || notice.kind == board::Notice::Kind::mpi_error;
    drop_own_frames(path);
  }
  thread->watch.python().complete_failed(space, thread->tid, path);
  failure.omitted_frames = drop_middle_if_too_deep(path);
  recorder_.add_failure(failure, path);
  return failure.kind != Failure::Kind::exit || failure.peers_depend;
}

void FailureProbe::answer() {
  for (const uint32_t place : std::exchange(places_, {})) {
    board::ring(shared_.notice_answers[place]);
    shared_.notice_places.fills[place] = board::Fill::free;
  }
}

}  // namespace jobwake
