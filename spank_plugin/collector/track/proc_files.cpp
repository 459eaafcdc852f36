#include "spank_plugin/collector/track/proc_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <csignal>
#include <map>

#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

std::string_view take_word(std::string_view& text) {
  text = trim(text);
  const std::string_view word = text.substr(0, text.find_first_of(" \n"));
  text.remove_prefix(word.size());
  return word;
}

uint64_t hexadecimal(std::string_view word) {
  return parse_number<uint64_t>(word.substr(word.starts_with("0x") ? 2 : 0), 16).value_or(0);
}

MappedFile parse_mapping(std::string_view line, Instant time) {
  const std::string_view range = take_word(line);
  const size_t dash = range.find('-');
  take_word(line);
  MappedFile mapped{hexadecimal(range.substr(0, dash)), hexadecimal(range.substr(dash + 1)),
                    hexadecimal(take_word(line))};
  take_word(line);
  mapped.inode = parse_number<uint64_t>(take_word(line)).value_or(0);
  mapped.path = trim(line);
  mapped.time = time;
  return mapped;
}

/// Keeping these files open is only a saving, so it must leave descriptors for everything else.
bool may_stay_open(const Fd& fd) {
  static const rlim_t limit = [] {
    rlimit files{};
    ::getrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur;
  }();
  constexpr rlim_t reserve = 256;
  return static_cast<rlim_t>(fd.get()) + reserve < limit;
}

std::vector<pid_t> to_pids(const auto& words) {
  std::vector<pid_t> pids;
  for (const std::string_view word : words) {
    if (const auto pid = parse_number<pid_t>(word)) pids.push_back(*pid);
  }
  return pids;
}

}  // namespace

std::optional<std::string_view> ProcFile::read() {
  thread_local char buffer[16384];
  if (!fd_)
    fd_ = Fd(
        ::open(fmt::format("/proc/{}/task/{}/{}", process_, thread_, name_).c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd_) return std::nullopt;
  const ssize_t size = ::pread(fd_.get(), buffer, sizeof buffer, 0);
  if (size < 0) return std::nullopt;
  if (!may_stay_open(fd_)) fd_ = Fd();
  return std::string_view(buffer, size);
}

std::optional<SchedulerTimes> parse_schedstat(std::string_view text) {
  const auto running = parse_number<int64_t>(take_word(text));
  const auto waiting = parse_number<int64_t>(take_word(text));
  const auto turns = parse_number<uint64_t>(take_word(text));
  if (!running || !waiting || !turns) return std::nullopt;
  return SchedulerTimes{Duration(*running), Duration(*waiting), *turns};
}

std::optional<BlockedAt> parse_syscall(std::string_view text) {
  const auto number = parse_number<int64_t>(take_word(text));
  if (!number) return std::nullopt;
  BlockedAt at{*number};
  for (uint64_t& argument : at.arguments) argument = *number < 0 ? 0 : hexadecimal(take_word(text));
  for (auto word = take_word(text); !word.empty(); word = take_word(text))
    at.sp = std::exchange(at.pc, hexadecimal(word));
  return at;
}

bool is_dying(std::string_view stat) {
  // Counted from the state, which follows the name. proc(5) numbers them 9 and 31.
  constexpr size_t flags_field = 6;
  constexpr size_t pending_signals_field = 28;
  constexpr uint64_t exiting_or_signaled = 0x4 | 0x400;  // PF_EXITING and PF_SIGNALED.
  const auto fields = split(stat.substr(stat.rfind(')') + 1), ' ');
  if (fields.size() <= pending_signals_field) return false;
  const uint64_t flags = parse_number<uint64_t>(fields[flags_field]).value_or(0);
  const uint64_t pending = parse_number<uint64_t>(fields[pending_signals_field]).value_or(0);
  // The kernel turns every fatal signal into a SIGKILL for each thread.
  return (flags & exiting_or_signaled) != 0 || (pending & 1U << (SIGKILL - 1)) != 0;
}

PageFaults page_faults_in(std::string_view stat) {
  // Counted from the state. proc(5) numbers them 10 and 12.
  constexpr size_t minor_field = 7;
  constexpr size_t major_field = 9;
  const auto fields = split(stat.substr(stat.rfind(')') + 1), ' ');
  if (fields.size() <= major_field) return {};
  return {parse_number<uint64_t>(fields[minor_field]).value_or(0),
          parse_number<uint64_t>(fields[major_field]).value_or(0)};
}

std::string read_main_mapped_file(pid_t process) {
  const std::string maps = read_if_there(fmt::format("/proc/{}/maps", process));
  std::map<std::string, uint64_t> bytes_by_file;
  for (const std::string_view line : split(maps, '\n')) {
    const MappedFile mapped = parse_mapping(line, Instant());
    const bool is_memory = starts_with_any(mapped.path, {"/SYSV", "/dev/", "/memfd:"});
    if (mapped.path.starts_with('/') && !is_memory) bytes_by_file[mapped.path] += mapped.end - mapped.start;
  }
  for (const MappedFile& code : parse_executable_mappings(maps, Instant())) bytes_by_file.erase(code.path);
  uint64_t all_bytes = 0;
  for (const auto& [path, bytes] : bytes_by_file) all_bytes += bytes;
  // A locale's files are mapped too.
  constexpr uint64_t least_bytes = uint64_t{16} << 20;
  for (const auto& [path, bytes] : bytes_by_file) {
    if (bytes >= least_bytes && bytes >= all_bytes / 10 * 9) return path;
  }
  return "";
}

std::vector<MappedFile> read_executable_mappings(pid_t process) {
  const Instant now = Clock::now();
  return parse_executable_mappings(read_if_there(fmt::format("/proc/{}/maps", process)), now);
}

std::vector<MappedFile> parse_executable_mappings(std::string_view maps, Instant time) {
  std::vector<MappedFile> mappings;
  for (const std::string_view line : split(maps, '\n')) {
    std::string_view rest = line;
    take_word(rest);
    if (take_word(rest).find('x') != std::string::npos) mappings.push_back(parse_mapping(line, time));
  }
  return mappings;
}

std::optional<MappedFile> read_mapping_at(pid_t process, uint64_t address) {
  const std::string maps = read_if_there(fmt::format("/proc/{}/maps", process));
  for (const std::string_view line : split(maps, '\n')) {
    MappedFile mapped = parse_mapping(line, Instant());
    if (address >= mapped.start && address < mapped.end) return mapped;
  }
  return std::nullopt;
}

bool runs_as_another(std::string_view status) {
  const auto users = split(field_text(status, "Uid:"), '\t');
  const auto groups = split(field_text(status, "Gid:"), '\t');
  if (users.size() < 2 || groups.size() < 2) return false;
  return users[0] != users[1] || groups[0] != groups[1] ||
         (::geteuid() != 0 && users[0] != std::to_string(::geteuid()));
}

bool is_undumpable(std::string_view status) {
  // One that has given up its memory has such files too, and no line for its size.
  if (::geteuid() == 0 || field_text(status, "VmSize:").empty()) return false;
  const uint64_t pid = field_number(status, "Pid:");
  struct stat file {};
  return ::stat(fmt::format("/proc/{}/environ", pid).c_str(), &file) == 0 && file.st_uid != ::geteuid() &&
         !field_text(read_if_there(fmt::format("/proc/{}/status", pid)), "VmSize:").empty();
}

std::vector<pid_t> list_threads(pid_t process) {
  return to_pids(list_directory(fmt::format("/proc/{}/task", process)));
}

std::vector<pid_t> list_children(pid_t process, pid_t thread) {
  return to_pids(split(read_if_there(fmt::format("/proc/{}/task/{}/children", process, thread)), ' '));
}

std::string read_descriptor_target(pid_t process, uint64_t descriptor) {
  std::error_code ignored;
  return fs::read_symlink(fmt::format("/proc/{}/fd/{}", process, static_cast<int>(descriptor)), ignored);
}

std::vector<std::string> read_arguments(pid_t process) {
  const std::string all = read_if_there(fmt::format("/proc/{}/cmdline", process));
  std::vector<std::string> arguments;
  for (size_t at = 0; at < all.size(); at += arguments.back().size() + 1)
    arguments.emplace_back(all.c_str() + at);
  return arguments;
}

std::string read_variables(pid_t process) {
  std::string variables = read_if_there(fmt::format("/proc/{}/environ", process));
  std::ranges::replace(variables, '\0', '\n');
  return variables;
}

std::optional<LaunchedRank> launched_rank_in(std::string_view variables) {
  struct Names {
    std::string_view mark, rank, count;
  };
  // Slurm sets PMI_RANK too, and many things set RANK. The innermost launcher comes first.
  constexpr Names launchers[] = {{"LOCAL_RANK=", "RANK=", "WORLD_SIZE="},
                                 {"OMPI_COMM_WORLD_RANK=", "OMPI_COMM_WORLD_RANK=", "OMPI_COMM_WORLD_SIZE="},
                                 {"MPI_LOCALRANKID=", "PMI_RANK=", "PMI_SIZE="}};
  for (const Names& names : launchers) {
    const auto rank = parse_number<uint32_t>(field_text(variables, names.rank));
    if (!rank || field_text(variables, names.mark).empty()) continue;
    return LaunchedRank{*rank, parse_number<uint32_t>(field_text(variables, names.count)).value_or(0)};
  }
  return std::nullopt;
}

std::string read_program_path(pid_t process) {
  std::error_code ignored;
  return fs::read_symlink(fmt::format("/proc/{}/exe", process), ignored);
}

}  // namespace jobwake
