#include "analyzer/format/amounts.hpp"

#include <fmt/format.h>

#include <csignal>
#include <ctime>

#include "lib/sys/clock.hpp"

namespace jobwake {

std::string duration_text(double microseconds) {
  const double seconds = microseconds / 1e6;
  if (seconds < 10) return fmt::format("{:.2f} s", seconds);
  if (seconds < 120) return fmt::format("{:.1f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.1f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

std::string core_time_text(double microseconds) {
  const double seconds = microseconds / 1e6;
  if (seconds < 120) return fmt::format("{:.1f} core-seconds", seconds);
  if (seconds < 3600) return fmt::format("{:.1f} core-minutes", seconds / 60);
  if (seconds < 360'000) return fmt::format("{:.1f} core-hours", seconds / 3600);
  return count_text(static_cast<uint64_t>(seconds / 3600)) + " core-hours";
}

std::string bytes_text(double bytes) {
  if (bytes < 1024) return fmt::format("{:.0f} B", bytes);
  const char* unit = "KMGTPE";
  while ((bytes /= 1024) >= 1024 && unit[1]) ++unit;
  return fmt::format("{:.1f} {}iB", bytes, *unit);
}

std::string percent_text(double share, int decimals) {
  return fmt::format("{:.{}f}%", share * 100, decimals);
}

std::string count_text(uint64_t count) {
  return count < 1000 ? std::to_string(count)
                      : fmt::format("{},{:03}", count_text(count / 1000), count % 1000);
}

std::string count_of(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count_text(count), noun, count == 1 ? "" : "s");
}

std::string local_time_text(uint64_t unix_us) {
  const tm parts = local_parts(unix_us / 1'000'000);
  char text[64] = "";
  std::strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &parts);
  return text;
}

std::string signal_name(int signal) {
  constexpr std::string_view names[] = {"HUP",  "INT",    "QUIT", "ILL",   "TRAP", "ABRT", "BUS",  "FPE",
                                        "KILL", "USR1",   "SEGV", "USR2",  "PIPE", "ALRM", "TERM", "STKFLT",
                                        "CHLD", "CONT",   "STOP", "TSTP",  "TTIN", "TTOU", "URG",  "XCPU",
                                        "XFSZ", "VTALRM", "PROF", "WINCH", "IO",   "PWR",  "SYS"};
  return signal >= 1 && signal <= SIGSYS ? fmt::format("SIG{}", names[signal - 1])
                                         : fmt::format("signal {}", signal);
}

}  // namespace jobwake
