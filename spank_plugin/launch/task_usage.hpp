// What the launcher's tasks have used, as it reaps them one by one.
#pragma once

#include "lib/recording/step_records.hpp"

namespace jobwake {

class TaskUsage {
 public:
  /// Of the children that have been reaped since the last call. The kernel keeps only the highest peak of
  /// all, so that of a task is known only if it is the highest so far.
  FinalUsage take();

 private:
  FinalUsage so_far_;
};

}  // namespace jobwake
