#include "analyzer/account/mpi/divergence.hpp"

#include <algorithm>
#include <functional>
#include <map>

namespace jobwake {
namespace {

KnownCall known(const History& history, const CollectiveCall& call) {
  const CallSite& site = history.sites[call.site];
  return {site.function, site.location, call.operation, call.root, call.bytes};
}

/// Of any of its calls but the first.
KnownCall known(const History& history, const CollectiveVariant& variant) {
  KnownCall call = known(history, variant.first);
  if (variant.varies) {
    call.root.reset();
    call.bytes.reset();
  }
  return call;
}

std::optional<DiffersIn> difference_of(const KnownCall& a, const KnownCall& b) {
  const auto differ = [](const auto& one, const auto& other) { return one && other && one != other; };
  if (differ(a.function, b.function)) return DiffersIn::call;
  if (differ(a.root, b.root)) return DiffersIn::root;
  if (differ(a.operation, b.operation)) return DiffersIn::op;
  if (differ(a.bytes, b.bytes)) return DiffersIn::size;
  return std::nullopt;
}

/// Whether its calls came at even steps that pass by this number.
bool steps_over(const CollectiveVariant& variant, uint64_t number) {
  const uint64_t count = variant.calls.weights;
  const uint64_t first = variant.first.number;
  const uint64_t span = variant.last_number - first;
  if (count < 2 || span < count - 1 || span % (count - 1) != 0) return false;
  const uint64_t step = span / (count - 1);
  // The sums of 0 to count - 1 and of their squares, which overflow as the recorded ones do.
  using Wide = unsigned __int128;
  const auto sum = static_cast<uint64_t>(Wide{count} * (count - 1) / 2);
  const auto sum_of_squares = static_cast<uint64_t>(Wide{count} * (count - 1) * (2 * count - 1) / 6);
  const Moments even{count, count * first + step * sum,
                     count * first * first + 2 * first * step * sum + step * step * sum_of_squares};
  return even == variant.calls && (number - first) % step != 0;
}

/// All that the call with this number may have been; one, if that is certain. Empty if anything may.
std::vector<KnownCall> candidates_at(const History& history, uint64_t number) {
  const CollectiveHistory& calls = history.calls;
  if (const auto recent = std::ranges::find(calls.recent, number, &CollectiveCall::number);
      recent != calls.recent.end())
    return {known(history, *recent)};
  std::vector<KnownCall> candidates;
  for (const CollectiveVariant& variant : calls.variants) {
    if (variant.first.number == number) return {known(history, variant.first)};
    if (variant.last_number == number) return {known(history, variant)};
    if (variant.first.number < number && number < variant.last_number && !steps_over(variant, number))
      candidates.push_back(known(history, variant));
  }
  return calls.lacks_variants ? std::vector<KnownCall>() : candidates;
}

/// A call of `own` that is certain, and unlike all that the other's may have been.
std::optional<Divergence> first_unmatched(const History& own, const History& other, uint64_t common_count) {
  std::map<uint64_t, KnownCall> certain;
  for (const CollectiveCall& call : own.calls.recent) certain.emplace(call.number, known(own, call));
  for (const CollectiveVariant& variant : own.calls.variants) {
    certain.emplace(variant.first.number, known(own, variant.first));
    certain.emplace(variant.last_number, known(own, variant));
  }
  for (const auto& [number, call] : certain) {
    if (number > common_count) break;
    std::vector<std::optional<DiffersIn>> ways;
    for (const KnownCall& candidate : candidates_at(other, number))
      ways.push_back(difference_of(call, candidate));
    // The nearest of the candidates is the likeliest.
    if (!ways.empty() && std::ranges::all_of(ways, &std::optional<DiffersIn>::has_value))
      return Divergence{number, std::ranges::max(ways).value_or(DiffersIn::call)};
  }
  return std::nullopt;
}

/// One history's sums less another's, over the calls that both have made.
struct Balance {
  using Kind = std::pair<uint32_t, uint32_t>;  ///< A function and an operation.
  std::map<Kind, Moments> by_kind;
  Moments roots;
  Moments sizes;

  /// False if it has gone so far beyond `count` that its later calls cannot be taken out.
  bool add(const History& history, uint64_t count, int64_t sign) {
    const CollectiveHistory& calls = history.calls;
    if (calls.lacks_variants || calls.count - count > calls.recent.size()) return false;
    const auto kind_of = [&](const CollectiveCall& call) {
      return Kind(history.sites[call.site].function, call.operation);
    };
    for (const CollectiveVariant& variant : calls.variants)
      by_kind[kind_of(variant.first)].add(variant.calls, sign);
    roots.add(calls.roots, sign);
    sizes.add(calls.sizes, sign);
    for (const CollectiveCall& call : calls.recent) {
      if (call.number <= count) continue;
      by_kind[kind_of(call)].add(Moments::of(call.number), -sign);
      roots.add(Moments::of(call.number), -sign * call.root);
      sizes.add(Moments::of(call.number), static_cast<int64_t>(-sign * call.bytes));
    }
    return true;
  }
};

std::optional<Balance> balance_of(const History& a, const History& b) {
  const uint64_t count = std::min(a.calls.count, b.calls.count);
  Balance balance;
  return balance.add(a, count, 1) && balance.add(b, count, -1) ? std::optional(balance) : std::nullopt;
}

/// The number of the one call that explains these sums, or of the first of two neighbours that have changed
/// places; or 0.
uint64_t number_from(const Moments& sums, uint64_t count) {
  using Wide = __int128;
  const Wide weights = static_cast<int64_t>(sums.weights);
  const Wide numbers = static_cast<int64_t>(sums.numbers);
  const Wide squares = static_cast<int64_t>(sums.squares);
  if (weights != 0) {
    const auto number = static_cast<uint64_t>(numbers / weights);
    const bool fits = numbers % weights == 0 && sums.weights * number * number == sums.squares;
    return fits && number <= count ? number : 0;
  }
  // The squares of two neighbours differ by their sum.
  const Wide twice_first = squares * numbers - 1;
  const bool fits =
      (numbers == 1 || numbers == -1) && twice_first > 0 && twice_first % 2 == 0 && twice_first / 2 < count;
  return fits ? static_cast<uint64_t>(twice_first / 2) : 0;
}

std::optional<Divergence> difference_in_sums(const Balance& balance, uint64_t count) {
  std::map<uint32_t, Moments> by_function;
  for (const auto& [kind, sums] : balance.by_kind) by_function[kind.first].add(sums);
  std::optional<Divergence> found;
  const auto consider = [&](const Moments& sums, DiffersIn in) {
    if (sums == Moments()) return;
    const bool is_of_kinds = in == DiffersIn::call || in == DiffersIn::op;
    const uint64_t number = is_of_kinds || sums.weights != 0 ? number_from(sums, count) : 0;
    if (!found || (number != 0 && (found->number == 0 || number < found->number))) found = {number, in};
  };
  for (const auto& [function, sums] : by_function) consider(sums, DiffersIn::call);
  consider(balance.roots, DiffersIn::root);
  for (const auto& [kind, sums] : balance.by_kind) consider(sums, DiffersIn::op);
  consider(balance.sizes, DiffersIn::size);
  return found;
}

template <class Value>
void keep_if_equal(std::optional<Value>& common, const std::optional<Value>& other) {
  if (common != other) common.reset();
}

}  // namespace

std::optional<Divergence> first_divergence(const History& a, const History& b) {
  const uint64_t count = std::min(a.calls.count, b.calls.count);
  const std::optional<Balance> balance = balance_of(a, b);
  std::optional<Divergence> first = balance ? difference_in_sums(*balance, count) : std::nullopt;
  for (const std::optional<Divergence>& other :
       {first_unmatched(a, b, count), first_unmatched(b, a, count)}) {
    if (other && (!first || first->number == 0 || other->number < first->number)) first = other;
  }
  return first;
}

KnownCall call_at(const History& history, uint64_t number, const History& rival) {
  std::vector<KnownCall> candidates = candidates_at(history, number);
  const auto narrow_to = [&](const auto& is_likelier) {
    if (std::ranges::any_of(candidates, is_likelier)) std::erase_if(candidates, std::not_fn(is_likelier));
  };
  if (const std::optional<Balance> balance = balance_of(history, rival)) {
    narrow_to([&](const KnownCall& call) {
      const auto sums = balance->by_kind.find({call.function.value_or(0), call.operation.value_or(0)});
      return sums != balance->by_kind.end() && sums->second == Moments::of(number);
    });
    const std::vector<KnownCall> theirs = candidates_at(rival, number);
    const bool same_kinds =
        std::ranges::all_of(balance->by_kind, [](const auto& each) { return each.second == Moments(); });
    if (same_kinds && theirs.size() == 1) {
      narrow_to([&](const KnownCall& call) {
        return call.function == theirs.front().function && call.operation == theirs.front().operation;
      });
    }
  }
  KnownCall common = candidates.empty() ? KnownCall() : candidates.front();
  for (const KnownCall& other : candidates) {
    keep_if_equal(common.function, other.function);
    keep_if_equal(common.location, other.location);
    keep_if_equal(common.operation, other.operation);
    keep_if_equal(common.root, other.root);
    keep_if_equal(common.bytes, other.bytes);
  }
  return common;
}

}  // namespace jobwake
