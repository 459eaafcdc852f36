// Which mappings a signal sample was taken in. Nothing reports a process's mmap calls, so the mappings are
// read afterwards, and hold for a sample only if no code has been unloaded in between.
#pragma once

#include "spank_plugin/board/board.hpp"
#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {

class EpochMappings {
 public:
  /// Rereads the process's mappings if its epoch has changed or, if `check_size`, the size of its code.
  void refresh(ProcessTable& table, LiveProcess& process, board::Annex& shared, bool check_size);
  /// Takes the mappings that the process posted itself at the end of an epoch.
  void add_posted(uint32_t epoch, std::shared_ptr<AddressSpace> space);

  /// Those of the epoch, if known. Else only the modules that have never been seen to go.
  std::shared_ptr<const AddressSpace> during(std::optional<uint32_t> epoch) const;

  /// Between rounds, so that an unloaded library's file is closed.
  void forget_ended_epochs();

 private:
  void learn(const AddressSpace& space);

  std::optional<uint32_t> current_epoch_;
  uint64_t code_kib_ = 0;
  std::map<uint32_t, std::shared_ptr<const AddressSpace>> by_epoch_;
  std::shared_ptr<const AddressSpace> lasting_;
};

}  // namespace jobwake
