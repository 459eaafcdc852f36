#include "analyzer/admin/quantities.hpp"

#include <algorithm>
#include <cmath>

#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// Each unit has its spellings, between spaces.
using Units = std::initializer_list<std::pair<std::string_view, double>>;

std::optional<uint64_t> parse_quantity(std::string_view text, Units units) {
  text = trim(text);
  double number = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  if (error != std::errc() || !(number >= 0)) return std::nullopt;
  const std::string unit = lower_case(trim(text.substr(end - text.data())));
  if (unit.empty() && number == 0) return 0;
  for (const auto& [spellings, factor] : units) {
    const std::vector<std::string_view> names = split(spellings, ' ');
    if (std::ranges::find(names, unit) != names.end() && number * factor < 0x1p62)
      return static_cast<uint64_t>(number * factor);
  }
  return std::nullopt;
}

}  // namespace

uint64_t parse_age_seconds(std::string_view text) {
  const auto seconds = parse_quantity(text, {{"s sec second seconds", 1},
                                             {"min minute minutes", 60},
                                             {"h hour hours", 3600},
                                             {"d day days", 86400},
                                             {"w week weeks", 7 * 86400},
                                             {"y year years", 366 * 86400}});
  if (!seconds) fail("'{}' is no age such as 90d; the units are s, min, h, d, w and y", text);
  return *seconds;
}

uint64_t parse_size_bytes(std::string_view text) {
  const auto bytes = parse_quantity(text, {{"b byte bytes", 1},
                                           {"k kb kib", 0x1p10},
                                           {"m mb mib", 0x1p20},
                                           {"g gb gib", 0x1p30},
                                           {"t tb tib", 0x1p40},
                                           {"p pb pib", 0x1p50}});
  if (!bytes) fail("'{}' is no size such as 500G; the units are B, K, M, G, T and P", text);
  return *bytes;
}

}  // namespace jobwake
