// Gives the call paths of one thread their Python functions.
//
// Those lie on the heap and not in a sample's copy of the stack. Unless its excerpts have them, they are read
// a moment after the sample. By then the thread may be elsewhere, so a sample needs proof: the sampled loop
// points into the bytecode that it runs. Without proof, what is read is as good a sample only of a thread
// that runs all the time, and only for the interpreter itself. Native callees must not come under a function
// that never called them.
#pragma once

#include <map>
#include "lib/sys/clock.hpp"
#include "spank_plugin/collector/python/coroutines.hpp"
#include "spank_plugin/collector/python/known_callers.hpp"
#include "spank_plugin/collector/python/stack_reader.hpp"

namespace jobwake {

/// The module of the interpreter that a native path leads through; null if none.
CodeModule* python_in(const CallPath& path);

/// For the native path of a blocked thread. The interpreter itself has no other use for a condition variable.
bool is_wait_for_gil(const CallPath& path);

class PythonThread {
 public:
  /// Each leaves a path without Python as it is.
  void complete_blocked(const AddressSpace& space, pid_t thread, CallPath& path);
  /// Keeps the interpreter's own innermost frames, where the fault may lie.
  void complete_failed(const AddressSpace& space, pid_t thread, CallPath& path);

  /// For calls that the thread has told itself.
  void complete_told(const AddressSpace& space, pid_t thread, CallPath& path, const python::Calls& calls);

  /// Of its whole process. None unless its latest path had Python's frames.
  python::Coroutines pending_coroutines(pid_t thread);

  struct Sampled {
    Instant time;
    bool runs_steadily;  ///< It has not left the CPU since its sample before.
    const Registers& registers;
    StackMemory& stack;
    Unwinder& unwinder;
    const Excerpts& excerpts;
    ExcerptOrder& order;
  };
  /// False unless the thread's next sample should be met at once.
  bool complete_sampled(const AddressSpace& space, pid_t thread, CallPath& path, const Sampled& sampled);

  /// Why paths stay native, if they do.
  std::string_view problem() const { return interpreter_ ? interpreter_->problem() : std::string_view(); }

 private:
  std::vector<size_t> find_loops(const AddressSpace& space, pid_t thread, const CallPath& path);
  void complete_at_rest(const AddressSpace& space, pid_t thread, CallPath& path, bool keep_innermost);
  void add_excerpted_callers(pid_t thread, CallPath& path, const Excerpts& excerpts);
  void complete_late(const AddressSpace& space, pid_t thread, CallPath& path, std::vector<size_t> loops,
                     const Sampled& sampled);
  size_t count_lasting(const python::Calls& calls);

  std::optional<python::Interpreter> interpreter_;
  python::StackReader reader_;
  python::KnownCallers callers_;
  std::map<size_t, uint32_t> slot_votes_;
  python::Calls last_calls_;
  std::vector<uint64_t> changes_;  ///< For each depth, a bit for each reading that had another call there.
  Instant last_reading_;
  uint64_t unproven_samples_ = 0;
  uint64_t samples_ = 0;
};

}  // namespace jobwake
