// Where each allocated core-second of a job went. Every command reads this one account.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string_view>

namespace jobwake {

/// The nightly cache has them in this order.
enum class CorePart : uint8_t { work, waiting, communication, io, cpu_wait, idle, hung, paused, unknown };
constexpr size_t core_part_count = 9;
constexpr std::array<CorePart, core_part_count> core_parts{
    CorePart::work, CorePart::waiting, CorePart::communication, CorePart::io,     CorePart::cpu_wait,
    CorePart::idle, CorePart::hung,    CorePart::paused,        CorePart::unknown};

struct CorePartWords {
  std::string_view key;     ///< In JSON.
  std::string_view label;   ///< After its share.
  std::string_view colour;  ///< On a page.
};
const CorePartWords& words_for(CorePart part);

/// Amounts of core time, in any unit.
template <class Amount>
struct ByCorePart {
  std::array<Amount, core_part_count> amounts{};

  Amount& operator[](CorePart part) { return amounts[static_cast<size_t>(part)]; }
  Amount operator[](CorePart part) const { return amounts[static_cast<size_t>(part)]; }
  Amount total() const { return std::accumulate(amounts.begin(), amounts.end(), Amount{}); }

  /// The share of useful work in the time that the job could use and that was seen.
  std::optional<double> efficiency() const {
    const Amount known = total() - (*this)[CorePart::paused] - (*this)[CorePart::unknown];
    if (known <= 0) return std::nullopt;
    return static_cast<double>((*this)[CorePart::work]) / static_cast<double>(known);
  }
};

/// In microseconds.
using CoreAccount = ByCorePart<uint64_t>;

struct Profile;
/// Its parts add up to `Profile::core_us`.
CoreAccount account_of(const Profile& profile);

/// As the POP project defines them, from the ranks' time outside of MPI.
struct ParallelEfficiency {
  double load_balance = 0;   ///< The mean over the most.
  double communication = 0;  ///< The most over the run's time.
};
/// Of the steps in which several ranks use MPI.
std::optional<ParallelEfficiency> parallel_efficiency_of(const Profile& profile);

}  // namespace jobwake
