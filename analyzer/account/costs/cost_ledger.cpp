#include "analyzer/account/costs/cost_ledger.hpp"

#include "analyzer/account/costs/thread_origins.hpp"

namespace jobwake {

void CostLedger::begin_node(const Step& step, const Recording& recording, std::span<const uint32_t> spots) {
  step_ = &steps_[without_component(step.job) + "." + step.id];
  node_ = step.node;
  recording_ = &recording;
  spots_ = spots;
  ranks_.clear();
  has_script_ = false;
  moved_ = {};
}

void CostLedger::add_amounts(const PathAmounts& amounts, Times& times) const {
  for (size_t i = 0; i < amounts.size(); ++i)
    times[spots_[amounts.paths[i]]] += static_cast<double>(amounts.amounts[i]);
}

void CostLedger::add_rank(const RankMembers& members, const RankProfile& rank, const Moved& moved) {
  moved_ += moved;
  if (rank.rank == no_rank) {
    has_script_ = true;
    return;
  }
  ranks_.insert(rank.rank);
  StepCosts& costs = step_->costs;
  const std::vector<FreshPages>& all = recording_->fresh_pages;
  if (const auto pages = std::ranges::lower_bound(all, rank.rank, {}, &FreshPages::rank);
      pages != all.end() && pages->rank == rank.rank) {
    add_amounts(pages->time_us, costs.fault_us);
    costs.faults += pages->faults;
  }
  add_thread_origins(members, rank, *recording_, spots_, tree_, costs.thread_origins_us);
}

void CostLedger::add_files() {
  std::vector<FileUse> uses = recording_->file_uses;
  for (FileUse& use : uses) {
    const size_t rank_count = use.ranks.size();
    std::erase_if(use.ranks, [&](uint32_t rank) { return !ranks_.contains(rank); });
    // A node has one row for all its ranks.
    if (!has_script_)
      use.time_us =
          static_cast<uint64_t>(static_cast<double>(use.time_us) * ratio(use.ranks.size(), rank_count));
  }
  std::erase_if(uses, [](const FileUse& use) { return use.time_us == 0; });
  for (const FileRow& row :
       rows_of_node(uses, spots_, moved_.read[Channel::file], moved_.written[Channel::file])) {
    files_.add(row);
    if (!row.ranks.empty()) step_->files.add(row);
  }
}

void CostLedger::add_locks() {
  for (const LockWait& wait : recording_->lock_waits) {
    LockHolders& lock = step_->costs.locks[spots_[wait.path]];
    if (!wait.file.empty()) lock.file = wait.file;
    lock.time_us += static_cast<double>(wait.time_us);
    lock.kept_us += static_cast<double>(wait.kept_us);
    add_amounts(wait.holders_us, lock.holders_us);
  }
}

void CostLedger::add_trend() {
  constexpr size_t enough_nodes = 8;
  const std::optional<Trend>& trend = recording_->trend;
  StepCosts& costs = step_->costs;
  if (!trend || trend->epochs.empty() || costs.trend_nodes == enough_nodes) return;
  const size_t whole_epochs = trend->epochs.size() - 1;
  if (costs.trend_nodes == 0) {
    costs.epoch_us = trend->epoch_us;
    costs.epochs.resize(whole_epochs);
  }
  // A node that ended early, or just before its epochs would have doubled, does not fit.
  if (trend->epoch_us != costs.epoch_us || whole_epochs + 1 < costs.epochs.size()) return;
  ++costs.trend_nodes;
  costs.epochs.resize(std::min(costs.epochs.size(), whole_epochs));
  for (size_t i = 0; i < costs.epochs.size(); ++i) {
    add_amounts(trend->epochs[i].time_us, costs.epochs[i].time_us);
    costs.epochs[i].collective_calls += static_cast<double>(trend->epochs[i].collective_calls);
    costs.epochs[i].write_calls += static_cast<double>(trend->epochs[i].write_calls);
  }
}

void CostLedger::end_node() {
  add_files();
  if (ranks_.empty()) return;
  add_locks();
  add_trend();
  if (recording_->pressure) step_->costs.pressures[node_] = *recording_->pressure;
}

void CostLedger::finish(Profile& profile) {
  for (auto& [name, step] : steps_) {
    step.costs.files = step.files.take();
    profile.costs[name] = std::move(step.costs);
  }
  profile.files = files_.take();
}

}  // namespace jobwake
