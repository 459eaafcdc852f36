#include "spank_plugin/collector/unwind/perf_map.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/thread_ids.hpp"

namespace jobwake {

namespace {

/// Compilers begin no function within so many aligned bytes.
constexpr uint64_t place_bytes = 16;
/// For all processes of the step.
constexpr uint32_t most_places = 20'000;
uint32_t place_count = 0;

constexpr uint64_t most_map_bytes = uint64_t{256} << 20;
constexpr size_t most_name_bytes = 512;

std::optional<uint64_t> take_number(std::string_view& line) {
  const size_t end = line.find(' ');
  if (end == std::string_view::npos) return std::nullopt;
  const size_t start = line.starts_with("0x") ? 2 : 0;
  const std::string_view digits = line.substr(start, end - start);
  line.remove_prefix(end + 1);
  return parse_number<uint64_t>(digits, 16);
}

/// A line that is not ended yet is left out.
void for_each_line(const Fd& file, uint64_t size, const TextSink& take) {
  constexpr size_t piece_bytes = 65536;
  for (uint64_t offset = 0; offset < size;) {
    const std::string piece = read_part(file, offset, piece_bytes, "a map for perf");
    const size_t end = piece.rfind('\n');
    if (end == std::string::npos) return;
    for (const std::string_view line : split(std::string_view(piece).substr(0, end), '\n')) take(line);
    offset += end + 1;
  }
}

}  // namespace

std::optional<PerfMapLine> parse_perf_map_line(std::string_view line) {
  const std::optional<uint64_t> start = take_number(line);
  const std::optional<uint64_t> size = take_number(line);
  if (!start || !size || *start + *size < *start || trim(line).empty()) return std::nullopt;
  return PerfMapLine{{*start, *start + *size}, trim(line).substr(0, most_name_bytes)};
}

PerfMap::PerfMap(pid_t process, Instant started)
    : directory_(::open(fmt::format("/proc/{}/root/tmp", process).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)),
      file_name_(fmt::format("perf-{}.map", inner_id_of(process))),
      started_(started) {
  // The process has ended already.
  if (!directory_) directory_ = Fd(::open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC));
}

Frame PerfMap::frame_at(uint64_t address) {
  ScriptModule& scripts = ScriptModule::instance();
  const uint64_t place = address - address % place_bytes;
  if (const auto known = frames_.find(place); known != frames_.end()) return known->second;
  if (place_count == most_places) return scripts.frame(scripts.add({}), 0);
  // Its lines only tell it from the others.
  const Frame frame = scripts.frame(scripts.add({.lines = {{++place_count}}}), 0);
  has_new_places_ = true;
  return frames_[place] = nameless_[address] = frame;
}

std::vector<PerfMap::Named> PerfMap::find_names() {
  if (nameless_.empty()) return {};
  const Fd file(
      ::openat(directory_.get(), file_name_.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status {};
  if (::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != ::geteuid())
    return {};
  const uint64_t version_ns = modified_ns(status);
  const Duration age = std::chrono::system_clock::now().time_since_epoch() - Duration(version_ns);
  // A file's time is that of the kernel's last tick.
  if (age > Clock::now() - started_ + 10ms) return {};
  const bool is_unchanged = std::exchange(read_version_ns_, version_ns) == version_ns;
  if (!std::exchange(has_new_places_, false) && is_unchanged) return {};

  // Later lines are of later code in the same place.
  std::map<uint64_t, std::string> names;
  for_each_line(file, std::min<uint64_t>(status.st_size, most_map_bytes), [&](std::string_view text) {
    const std::optional<PerfMapLine> line = parse_perf_map_line(text);
    if (!line) return;
    for (auto each = nameless_.lower_bound(line->range.start);
         each != nameless_.end() && each->first < line->range.end; ++each)
      names[each->first] = line->name;
  });
  std::vector<Named> found;
  found.reserve(names.size());
  for (auto& [address, name] : names) found.push_back({nameless_.extract(address).mapped(), std::move(name)});
  return found;
}

}  // namespace jobwake
