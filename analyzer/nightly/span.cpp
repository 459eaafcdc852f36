#include "analyzer/nightly/span.hpp"

#include <ctime>

#include "analyzer/format/amounts.hpp"
#include "lib/sys/clock.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr uint64_t latest_unix_s = 100'000'000'000;

uint64_t from_local(tm parts) {
  parts.tm_isdst = -1;
  return std::max<time_t>(0, std::mktime(&parts));
}

uint64_t midnight_of(uint64_t unix_s, int days_on = 0) {
  tm parts = local_parts(unix_s);
  parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
  parts.tm_mday += days_on;
  return from_local(parts);
}

/// Digits such as 2026123100 are far more likely a date than seconds, which need an @ then.
bool may_be_date(const std::string& digits) {
  const auto part = [&](size_t start, size_t size) {
    return parse_number<int>(std::string_view(digits).substr(start, size)).value_or(0);
  };
  return digits.size() <= 8 ||
         (part(0, 4) >= 1970 && part(0, 4) < 2200 && part(4, 2) <= 12 && part(6, 2) <= 31);
}

std::optional<uint64_t> parse_time(std::string text, uint64_t now) {
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  if (text == "NOW") return now + 1;
  for (const auto& [word, days] : {std::pair{"YESTERDAY", -1}, {"TODAY", 0}, {"TOMORROW", 1}}) {
    if (text == word) return midnight_of(now, days);
  }
  if (text.starts_with('@') || !may_be_date(text)) {
    if (const auto seconds = parse_number<uint64_t>(std::string_view(text).substr(text.starts_with('@'))))
      return *seconds < latest_unix_s ? seconds : std::nullopt;
  }
  if (const size_t mark = text.find('T'); mark != std::string::npos) text[mark] = ' ';
  for (const std::string_view format :
       {"%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M%z", "%Y-%m-%d %H:%M:%S%z"}) {
    tm parts{};
    const char* end = ::strptime(text.c_str(), format.data(), &parts);
    if (!end || *end || parts.tm_year < 70) continue;
    tm in_utc = parts;
    const time_t utc = ::timegm(&in_utc);
    // There is no 31st of April.
    if (in_utc.tm_mday != parts.tm_mday) break;
    return format.ends_with('z') ? std::max<time_t>(0, utc - parts.tm_gmtoff) : from_local(parts);
  }
  return std::nullopt;
}

}  // namespace

uint64_t time_of(std::string_view option, const std::string& text, uint64_t now) {
  if (const auto time = parse_time(std::string(trim(text)), now)) return *time;
  fail("{} takes a time such as 2026-03-31, 2026-03-31T06:00, today, yesterday or now, not '{}'", option,
       text);
}

uint64_t days_later(uint64_t unix_s, int days) {
  tm parts = local_parts(unix_s);
  parts.tm_mday += days;
  return from_local(parts);
}

Span choose_span(const std::string& date, const std::string& since, const std::string& until, uint64_t now) {
  if (!date.empty() && !(since.empty() && until.empty())) fail("give either --date, or --since and --until");
  if (since.empty() && until.empty()) {
    const uint64_t time = time_of("--date", date.empty() ? "yesterday" : date, now - 1);
    return {midnight_of(time), midnight_of(time, 1)};
  }
  Span span{.until = time_of("--until", until.empty() ? "now" : until, now)};
  span.since = since.empty() ? days_later(span.until, -1) : time_of("--since", since, now);
  if (span.since >= span.until) fail("--since must be before --until");
  return span;
}

std::string span_text(const Span& span) {
  const std::string start = local_time_text(span.since * 1'000'000);
  if (span.since == midnight_of(span.since) && span.until == midnight_of(span.since, 1))
    return start.substr(0, start.find(' '));
  return start + " to " + local_time_text(span.until * 1'000'000);
}

}  // namespace jobwake
