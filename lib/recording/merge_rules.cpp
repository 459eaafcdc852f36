#include "lib/recording/merge_rules.hpp"

namespace jobwake {
namespace {

template <class T>
void place_rows(std::vector<T>& column, uint32_t first, std::vector<T>& rows) {
  if (rows.empty()) return;
  column.resize(first);
  move_to_end(column, rows);
}

void extend_amounts(PathAmounts& all, PathAmounts& more) {
  move_to_end(all.paths, more.paths);
  move_to_end(all.amounts, more.amounts);
}

}  // namespace

/// A path may stand twice afterwards, and `repair_weights` keeps its later amount.
void fold_weights(ThreadWeights& all, ThreadWeights& more) {
  extend_amounts(all.samples, more.samples);
  extend_amounts(all.blocked_us, more.blocked_us);
}

void fold_timeline(Timeline& all, Timeline& more) {
  if (all.bucket_us != more.bucket_us || more.first < all.first) {
    all = std::move(more);
  } else {
    place_rows(all.buckets, more.first - all.first, more.buckets);
  }
}

void ByRow::append(Sites& whole, Sites& part) {
  place_rows(whole.modules, part.first, part.modules);
  place_rows(whole.addresses, part.first, part.addresses);
  place_rows(whole.offsets, part.first, part.offsets);
}

void ByRow::append(Paths& whole, Paths& part) {
  place_rows(whole.parent_distances, part.first, part.parent_distances);
  place_rows(whole.sites, part.first, part.sites);
}

}  // namespace jobwake
