// The kernel's count of the CPU time of each task with all its descendants. Nothing else has the time of
// threads and processes that came and went between two looks.
#pragma once

#include <map>

#include "lib/sys/handles.hpp"
#include "spank_plugin/collector/record/recorder.hpp"

namespace jobwake {

class FamilyClocks {
 public:
  void add_counter(uint32_t task, Fd counter) { families_[task].counter = std::move(counter); }
  void set_process(uint32_t task, uint32_t process) { families_[task].process = process; }
  void note_ended_thread(uint32_t task) { families_[task].has_ended_threads = true; }
  /// What the CPU clock of one of its processes has gained.
  void add_clocked_time(uint32_t task, Duration time) { families_[task].clocked += time; }

  /// A reading interrupts the family's running threads, so it is taken only where it can add something.
  void read(Recorder& recorder);

 private:
  struct Family {
    Fd counter;
    uint32_t process = 0;
    bool has_ended_threads = false;
    Duration clocked{};
    Duration uncounted{};  ///< A counter misses the first and last moments of each thread.
  };

  std::map<uint32_t, Family> families_;
};

}  // namespace jobwake
