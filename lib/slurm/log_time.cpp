#include "lib/slurm/log_time.hpp"

#include <ctime>

#include "lib/sys/text.hpp"

namespace jobwake {

std::optional<uint64_t> logged_unix_us(const std::string& line) {
  tm parts{.tm_isdst = -1};
  const char* fraction = ::strptime(line.c_str(), "[%Y-%m-%dT%H:%M:%S.", &parts);
  if (!fraction) return std::nullopt;
  const auto milliseconds = parse_number<uint64_t>(std::string_view(fraction).substr(0, 3));
  const time_t seconds = ::mktime(&parts);
  if (!milliseconds || seconds < 0) return std::nullopt;
  return static_cast<uint64_t>(seconds) * 1'000'000 + *milliseconds * 1000;
}

}  // namespace jobwake
