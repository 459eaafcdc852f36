// Finds out what a blocked thread waits for, from the arguments of its system call. It asks only /proc and
// the thread's memory, since a file server may hang.
#pragma once

#include "lib/frames/channels.hpp"
#include "lib/frames/file_calls.hpp"
#include "lib/recording/trouble_records.hpp"
#include "spank_plugin/collector/probes/waits/descriptors.hpp"
#include "spank_plugin/collector/record/recorder.hpp"

namespace jobwake {

class WaitInquiry {
 public:
  WaitInquiry(const ProcessTable& table, const Recorder& recorder, DescriptorIndex& descriptors,
              const LiveThread& thread, const LookedAt::Blocked& wait)
      : table_(table),
        recorder_(recorder),
        descriptors_(descriptors),
        thread_(thread),
        pid_(thread.process->pid),
        wait_(wait) {}

  Blocker run();

 private:
  Blocker of_futex() const;
  Blocker of_children() const;
  Blocker of_file_lock();
  Blocker of_poll();
  Blocker of_transfer(Direction direction);
  Blocker of_file(FileCall call) const;
  /// The other processes of the thread's task that have the other end.
  void add_other_ends(const std::string& pipe, Direction direction, Blocker& awaited);

  const ProcessTable& table_;
  const Recorder& recorder_;
  DescriptorIndex& descriptors_;
  const LiveThread& thread_;
  pid_t pid_;
  const LookedAt::Blocked& wait_;
};

}  // namespace jobwake
