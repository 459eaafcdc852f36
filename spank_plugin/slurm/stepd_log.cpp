#include "spank_plugin/slurm/stepd_log.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdio>

#include "lib/slurm/log_time.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// The line comes at most KillWait before a task's exit.
constexpr uint64_t most_read_bytes = 256 << 10;

}  // namespace

StepdLog::StepdLog(uint32_t job_id, const std::string& step)
    : heading_(step == "batch" ? fmt::format("*** JOB {}", job_id)
                               : fmt::format("*** STEP {}.{}", job_id, step)) {
  auto* stream_of_log = reinterpret_cast<FILE* (*)()>(::dlsym(RTLD_DEFAULT, "log_fp"));
  FILE* stream = stream_of_log ? stream_of_log() : nullptr;
  struct stat status {};
  if (!stream || stream == stderr || ::fstat(::fileno(stream), &status) != 0 || status.st_size == 0) return;
  descriptor_ = ::fileno(stream);
  start_bytes_ = status.st_size;
}

LoggedState StepdLog::state() const {
  if (descriptor_ < 0) return {};
  std::string text;
  try {
    const fs::path path = fmt::format("/proc/self/fd/{}", descriptor_);
    const OpenFile file = open_regular(path);
    const auto size = static_cast<uint64_t>(file.status.st_size);
    // A rotation may have emptied it.
    const uint64_t from =
        std::max(size < start_bytes_ ? 0 : start_bytes_, size - std::min(size, most_read_bytes));
    text = read_part(file.fd, from, size - from, path);
  } catch (const std::runtime_error&) {
    return {};
  }
  // A component of a heterogeneous step has its number after a plus.
  const size_t heading = std::min(text.find(heading_ + " ON "), text.find(heading_ + "+"));
  if (heading == std::string::npos) return {JobState::running};
  const size_t start = text.rfind('\n', heading) + 1;
  const std::string line = text.substr(start, text.find('\n', heading) - start);
  return {JobState::announced(line), logged_unix_us(line)};
}

}  // namespace jobwake
