#include "spank_plugin/collector/sources/signal/epoch_mappings.hpp"

namespace jobwake {

void EpochMappings::refresh(ProcessTable& table, LiveProcess& process, board::Annex& shared,
                            bool check_size) {
  const uint32_t epoch = shared.epoch_of(process.pid);
  if (epoch == current_epoch_ && !check_size) return;
  const uint64_t code_kib = field_number(read_status(process.pid, process.pid), "VmLib:");
  if (epoch == current_epoch_ && code_kib == code_kib_) return;

  if (!table.reread_mappings(process)) return;
  learn(*process.space);
  code_kib_ = code_kib;
  current_epoch_ = epoch;
  if (shared.epoch_of(process.pid) == epoch) by_epoch_[epoch] = process.space;
}

void EpochMappings::add_posted(uint32_t epoch, std::shared_ptr<AddressSpace> space) {
  learn(*space);
  by_epoch_[epoch] = std::move(space);
}

void EpochMappings::forget_ended_epochs() {
  std::erase_if(by_epoch_, [&](const auto& entry) { return entry.first != current_epoch_; });
}

void EpochMappings::learn(const AddressSpace& space) {
  lasting_ = std::make_shared<AddressSpace>(lasting_ ? lasting_->common_with(space) : space);
}

std::shared_ptr<const AddressSpace> EpochMappings::during(std::optional<uint32_t> epoch) const {
  const auto found = epoch ? by_epoch_.find(*epoch) : by_epoch_.end();
  if (found != by_epoch_.end()) return found->second;
  return lasting_ ? lasting_ : std::make_shared<AddressSpace>();
}

}  // namespace jobwake
