// Samples, on their way through an unwinder to the recorder, and where they come from.
#pragma once

#include <poll.h>

#include "lib/frames/file_calls.hpp"
#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {

struct Sample {
  LiveThread* thread = nullptr;
  /// The mappings when it was taken.
  std::shared_ptr<const AddressSpace> space;
  Instant time;
  uint32_t cpu = 0;
  uint32_t periods = 1;  ///< How many sampling periods it stands for.
  Registers registers;   ///< None known if the thread was not running 64-bit code.
  StackBytes stack;      ///< In the source's own memory.
  Excerpts excerpts;
  CallPath path;
  Frame innermost;         ///< Before Python's frames replace any.
  bool left_copy = false;  ///< Its callers lie beyond the copy.
  /// Where there, if no excerpt has them.
  std::optional<uint64_t> missed;
  uint64_t outermost_sp = 0;  ///< Of the frames that it has so far.
  bool needs_live_stack = false;
  bool in_python = false;
  bool is_left_alone = false;  ///< By the program of its own moment, which may have started another since.
  bool in_kernel = false;      ///< Only perf tells.
  std::optional<FileCall> file_call;  ///< If it was taken in the system call for one.
  uint32_t recorded_path = 0;

  CopiedStack copy() const { return {registers[Registers::sp], stack, &excerpts}; }

  /// A 32-bit program's has neither registers nor stack, and counts as one that has.
  bool lacks_stack() const { return registers.has(Registers::pc) && stack.front().empty(); }
};

class SampleSource {
 public:
  virtual ~SampleSource() = default;

  /// Tells the table of everything up to `until`, in order of time, and appends the samples of the job's
  /// threads. Their stacks are valid until `release`. Returns how many samples had to be dropped.
  virtual uint64_t drain(Instant until, ProcessTable& table, std::vector<Sample>& samples) = 0;
  virtual void release() = 0;

  /// See `Cadence`.
  virtual Duration tick() const { return {}; }

  /// Adds descriptors that become readable when it should be drained early; then takes poll's results for
  /// them.
  virtual void add_wakeups(std::vector<pollfd>& /*fds*/) const {}
  virtual void note_wakeups(std::span<const pollfd> /*fds*/) {}
};

}  // namespace jobwake
