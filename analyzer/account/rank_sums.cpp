#include "analyzer/account/rank_sums.hpp"

#include <algorithm>

#include "analyzer/format/amounts.hpp"

namespace jobwake {

void SpreadTable::add(size_t measure, uint32_t rank, uint64_t amount) {
  if (measure >= sums_.size()) sums_.resize(measure + 1);
  Spread& spread = sums_[measure].spread;
  spread.total += amount;
  if (rank != no_rank) {
    spread.min = sums_[measure].ranks++ == 0 ? amount : std::min(spread.min, amount);
    sums_[measure].of_ranks += amount;
  }
  const bool first = !std::exchange(sums_[measure].any, true);
  if (first || amount > spread.max || (amount == spread.max && rank < spread.max_rank)) {
    spread.max = amount;
    spread.max_rank = rank;
  }
}

std::vector<Spread> SpreadTable::finish(size_t measure_count, size_t rank_count) const {
  std::vector<Spread> spreads(measure_count);
  for (size_t measure = 0; measure < sums_.size(); ++measure) {
    Spread& spread = spreads[measure] = sums_[measure].spread;
    if (sums_[measure].ranks < rank_count) spread.min = 0;
    spread.mean = ratio(sums_[measure].of_ranks, rank_count);
  }
  return spreads;
}

void TreeSums::Amounts::add(uint32_t id, uint64_t amount) {
  if (id >= amounts_.size()) amounts_.resize(id + 1);
  if (amounts_[id] == 0) used_.push_back(id);
  amounts_[id] += amount;
}

void TreeSums::Amounts::empty_into(const auto& take) {
  for (const uint32_t id : used_) take(id, std::exchange(amounts_[id], 0));
  used_.clear();
}

void TreeSums::add(const SpotTime& time) {
  const auto [spot, kind, time_us] = time;
  if (time_us == 0) return;
  if (keep_spot_times_) spots_[static_cast<size_t>(kind)].add(spot, time_us);
  if (kind == TimeKind::idle) return;
  uint32_t node = tree_.spots()[spot].node;
  if (node >= node_us_.size()) {
    node_us_.resize(tree_.node_count());
    listed_.resize(tree_.node_count());
  }
  node_us_[node] += time_us;
  const uint32_t credited = tree_.traits(node).credited_node;
  credited_.add(credited, time_us);
  if (kind == TimeKind::cpu) selfs_.add(tree_.traits(credited).function, time_us);

  const auto chain_start = static_cast<ptrdiff_t>(listed_nodes_.size());
  for (; !std::exchange(listed_[node], 1); node = tree_.traits(node).parent) listed_nodes_.push_back(node);
  std::reverse(listed_nodes_.begin() + chain_start, listed_nodes_.end());
}

void TreeSums::end_rank(RankProfile& rank) {
  for (auto each = listed_nodes_.rbegin(); each != listed_nodes_.rend(); ++each) {
    const uint32_t node = *each;
    const uint64_t time_us = std::exchange(node_us_[node], 0);
    listed_[node] = 0;
    node_totals.add(node, rank.rank, time_us);
    if (node == root_node) continue;
    node_us_[tree_.traits(node).parent] += time_us;
    if (tree_.traits(node).outermost) totals_.add(tree_.traits(node).function, time_us);
  }
  listed_nodes_.clear();
  selfs_.empty_into([&](uint32_t id, uint64_t time_us) { function_selfs.add(id, rank.rank, time_us); });
  totals_.empty_into([&](uint32_t id, uint64_t time_us) { function_totals.add(id, rank.rank, time_us); });

  std::vector<NodeTime> times;
  credited_.empty_into([&](uint32_t node, uint64_t time_us) { times.push_back({node, time_us}); });
  const auto end = times.begin() + static_cast<ptrdiff_t>(std::min(times.size(), most_heavy_nodes));
  std::nth_element(times.begin(), end, times.end(),
                   [](const NodeTime& a, const NodeTime& b) { return a.time_us > b.time_us; });
  rank.heaviest_nodes.assign(times.begin(), end);
  for (const TimeKind kind : {TimeKind::cpu, TimeKind::off_cpu, TimeKind::idle}) {
    spots_[static_cast<size_t>(kind)].empty_into([&](uint32_t spot, uint64_t time_us) {
      rank.spot_times.push_back({spot, kind, time_us});
    });
  }
  rank.spot_times.shrink_to_fit();
}

}  // namespace jobwake
