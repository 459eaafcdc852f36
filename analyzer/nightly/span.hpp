// The span of time that a nightly report is about.
#pragma once

#include <cstdint>
#include <string>

namespace jobwake {

constexpr uint64_t day_s = 86'400;

/// In Unix seconds; `until` is not part of it.
struct Span {
  uint64_t since = 0;
  uint64_t until = 0;

  bool contains_us(uint64_t unix_us) const {
    return unix_us / 1'000'000 >= since && unix_us / 1'000'000 < until;
  }
};

/// From the options of those names; yesterday if all are empty. Throws, naming the option, if one is unclear.
Span choose_span(const std::string& date, const std::string& since, const std::string& until,
                 uint64_t now_unix_s);

/// The same local time of day, so many days later.
uint64_t days_later(uint64_t unix_s, int days);

/// The date if it is one whole day, or else both ends.
std::string span_text(const Span& span);

/// One time, as such an option takes it.
uint64_t time_of(std::string_view option, const std::string& text, uint64_t now_unix_s);

}  // namespace jobwake
