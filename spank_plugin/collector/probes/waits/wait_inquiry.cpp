#include "spank_plugin/collector/probes/waits/wait_inquiry.hpp"

#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/wait.h>

#include "lib/frames/waits.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/secrets.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/collector/probes/costs/file_names.hpp"
#include "spank_plugin/collector/probes/waits/locks.hpp"

namespace jobwake {
namespace {

using Kind = Blocker::Kind;

bool is_living_process(const LiveThread& thread) {
  return !thread.ended && thread.tid == thread.process->pid;
}

void add_target(const LiveThread& thread, Blocker& awaited) {
  const uint32_t id = thread.log.record().id;
  if (awaited.threads.size() < max_awaited_threads && std::ranges::count(awaited.threads, id) == 0)
    awaited.threads.push_back(id);
}

std::string outsider_words(pid_t process) {
  const std::string_view name = field_text(read_status(process, process), "Name:");
  return name.empty() ? "" : fmt::format("{} (pid {})", name, process);
}

}  // namespace

Blocker WaitInquiry::of_futex() const {
  Blocker awaited;
  if (recorder_.paths().takes_mutex(wait_.path)) {
    awaited = {.kind = Kind::mutex, .name = name_of_mutex(*thread_.process, wait_.arguments[0])};
    if (const LiveThread* owner = owner_of_mutex(table_, thread_, wait_.arguments[0]))
      add_target(*owner, awaited);
    return awaited;
  }
  // pthread_join waits for the kernel to clear the word that has the other thread's id. The kernel's wake is
  // not private, unlike those of the process's own locks.
  const LiveThread* joined =
      table_.find_as_known_to(*thread_.process, static_cast<pid_t>(wait_.arguments[2]));
  if ((wait_.arguments[1] & FUTEX_PRIVATE_FLAG) != 0 || !joined || joined->process != thread_.process)
    return awaited;
  awaited.kind = Kind::thread_end;
  add_target(*joined, awaited);
  return awaited;
}

Blocker WaitInquiry::of_children() const {
  pid_t chosen = 0;
  if (wait_.name == "wait4") chosen = static_cast<pid_t>(wait_.arguments[0]);
  if (wait_.name == "waitid" && wait_.arguments[0] == P_PID) chosen = static_cast<pid_t>(wait_.arguments[1]);
  Blocker awaited{Kind::child_end};
  for (const auto& other : table_.threads()) {
    const bool is_child = is_living_process(*other) && other->process->parent.lock() == thread_.process;
    if (is_child && (chosen <= 0 || other->tid == chosen)) add_target(*other, awaited);
  }
  return awaited.threads.empty() ? Blocker() : awaited;
}

Blocker WaitInquiry::of_file_lock() {
  const std::string file = read_descriptor_target(pid_, wait_.arguments[0]);
  Blocker awaited{.kind = Kind::file_lock, .name = mask_secrets(file)};
  for (const auto& other : table_.threads()) {
    if (!is_living_process(*other)) continue;
    for (const OpenDescriptor& open : descriptors_.find(other->tid, file)) {
      const bool is_the_waiters = open.process == pid_ && open.number == static_cast<int>(wait_.arguments[0]);
      if (!is_the_waiters && holds_lock(open.process, open.number)) add_target(*other, awaited);
    }
  }
  if (awaited.threads.empty()) awaited.outsider = mask_secrets(outsider_words(process_that_blocks(pid_)));
  return awaited;
}

void WaitInquiry::add_other_ends(const std::string& pipe, Direction direction, Blocker& awaited) {
  const uint32_t task = recorder_.process(thread_.process->id).task;
  for (const auto& other : table_.threads()) {
    if (!is_living_process(*other) || other->tid == pid_ ||
        recorder_.process(other->process->id).task != task)
      continue;
    for (const OpenDescriptor& open : descriptors_.find(other->tid, pipe)) {
      if (direction == Direction::in ? open.writes : open.reads) add_target(*other, awaited);
    }
  }
}

Blocker WaitInquiry::of_poll() {
  Blocker awaited{Kind::pipe_writer};
  bool has_only_pipes = true;
  for (const int descriptor : polled_descriptors(pid_, wait_)) {
    const std::string target = read_descriptor_target(pid_, descriptor);
    const std::optional<Channel> channel = channel_of(target);
    if (channel == Channel::socket && descriptors_.is_listening(pid_, target)) return {Kind::connection};
    if (channel == Channel::terminal) return {Kind::terminal};
    has_only_pipes &= channel == Channel::pipe;
    if (has_only_pipes) add_other_ends(target, Direction::in, awaited);
  }
  return has_only_pipes && !awaited.threads.empty() ? awaited : Blocker();
}

Blocker WaitInquiry::of_transfer(Direction direction) {
  const std::string target = read_descriptor_target(pid_, wait_.arguments[0]);
  const std::optional<Channel> channel = channel_of(target);
  if (channel == Channel::terminal && direction == Direction::in) return {Kind::terminal};
  // The kernel's function tells a FIFO from a file, where stat could hang.
  const bool is_fifo =
      channel == Channel::file &&
      ProcFile(pid_, thread_.tid, "wchan").read().value_or("").find("pipe_") != std::string_view::npos;
  if (channel != Channel::pipe && !is_fifo) return {};
  Blocker awaited{.kind = direction == Direction::in ? Kind::pipe_writer : Kind::pipe_reader,
                  .name = is_fifo ? mask_secrets(target) : ""};
  add_other_ends(target, direction, awaited);
  return awaited.threads.empty() ? Blocker() : awaited;
}

Blocker WaitInquiry::of_file(FileCall call) const {
  const SeenFile file = file_of({pid_, call, wait_.arguments});
  if (file.path.empty()) return {};
  const bool is_fifo = contains_any(ProcFile(pid_, thread_.tid, "wchan").read().value_or(""),
                                    {"wait_for_partner", "fifo_open"});
  return {.kind = is_fifo ? Kind::fifo_partner : Kind::file, .name = mask_secrets(file.path)};
}

Blocker WaitInquiry::run() {
  if (wait_.name.starts_with("accept")) return {Kind::connection};
  if (const std::optional<Direction> direction = direction_of(wait_.name)) return of_transfer(*direction);
  switch (wait_kind_of(wait_.name)) {
    case WaitKind::lock: return wait_.name == "futex" ? of_futex() : Blocker();
    case WaitKind::child:
    case WaitKind::signal: return of_children();
    case WaitKind::file_lock: return of_file_lock();
    case WaitKind::poll: return of_poll();
    default: break;
  }
  const std::optional<FileCall> call = file_call_of_system_call(wait_.name);
  return call ? of_file(*call) : Blocker();
}

}  // namespace jobwake
