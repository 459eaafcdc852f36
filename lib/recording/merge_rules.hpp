// The ways in which a later part of a file updates the earlier ones. A rule's `append` takes in one part,
// and its `combine` runs once all are in.
#pragma once

#include <algorithm>
#include <iterator>
#include <optional>
#include <tuple>

#include "lib/recording/recording.hpp"

namespace jobwake {

template <class T>
void move_to_end(std::vector<T>& all, std::vector<T>& more) {
  if (all.empty()) {
    all.swap(more);
  } else {
    std::ranges::move(more, std::back_inserter(all));
  }
}

/// Sorts by key and folds each later record into the first with its key.
template <class Record>
void fold_equals(std::vector<Record>& records, auto before, auto fold) {
  if (!std::ranges::is_sorted(records, before)) std::ranges::stable_sort(records, before);
  size_t kept = 0;
  for (Record& record : records) {
    if (kept > 0 && !before(records[kept - 1], record)) {
      fold(records[kept - 1], record);
      continue;
    }
    if (&records[kept] != &record) records[kept] = std::move(record);
    ++kept;
  }
  records.resize(kept);
}

/// For a single record: the latest part that has one gives it.
struct Latest {
  template <class Record>
  static void append(std::optional<Record>& whole, std::optional<Record>& part) {
    if (part) whole = std::move(part);
  }
  static void append(std::string& whole, std::string& part) {
    if (!part.empty()) whole = std::move(part);
  }
  static void combine(auto& /*whole*/) {}
};

/// For a flag that only the very last part decides.
struct OfLastPart {
  static void append(bool& whole, bool part) { whole = part; }
  static void combine(bool /*whole*/) {}
};

/// For a list whose records are told apart by the members `Key`: a later one replaces the earlier.
template <auto... Key>
struct LatestBy {
  static void append(auto& whole, auto& part) { move_to_end(whole, part); }

  template <class Record>
  static void combine(std::vector<Record>& whole) {
    fold_equals(
        whole, [](const Record& a, const Record& b) { return std::tie(a.*Key...) < std::tie(b.*Key...); },
        [](Record& earlier, Record& later) { earlier = std::move(later); });
  }
};

/// For a list in which a later record has only what has changed: `Fold` adds it to the one with its `Key`.
template <auto Key, auto Fold>
struct FoldedBy {
  static void append(auto& whole, auto& part) { move_to_end(whole, part); }

  template <class Record>
  static void combine(std::vector<Record>& whole) {
    fold_equals(
        whole, [](const Record& a, const Record& b) { return a.*Key < b.*Key; }, Fold);
  }
};

void fold_weights(ThreadWeights& all, ThreadWeights& more);
void fold_timeline(Timeline& all, Timeline& more);

/// For a table by column, whose key is the row's number. Rows that a damaged frame took with it become
/// zero: the unknown site, or a path without a parent.
struct ByRow {
  static void append(Sites& whole, Sites& part);
  static void append(Paths& whole, Paths& part);
  static void combine(auto& /*whole*/) {}
};

}  // namespace jobwake
