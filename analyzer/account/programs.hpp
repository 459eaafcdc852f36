// Adds up a job's processes by their program.
#pragma once

#include <map>

#include "analyzer/account/members.hpp"

namespace jobwake {

class ProgramLedger {
 public:
  /// `pipe_wait_us` has, by process, its waits for another process of the rank.
  void add(const RankMembers& members, const Recording& recording,
           const std::map<uint32_t, uint64_t>& pipe_wait_us);
  /// The one with the most CPU time first.
  std::vector<ProgramUse> take();

 private:
  std::map<std::string, ProgramUse, std::less<>> programs_;
};

/// The program that the others wait for, if they are joined by pipes.
const ProgramUse* slowest_stage(const std::vector<ProgramUse>& programs);

}  // namespace jobwake
