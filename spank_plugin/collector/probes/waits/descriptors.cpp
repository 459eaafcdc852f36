#include "spank_plugin/collector/probes/waits/descriptors.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <fstream>

#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/collector/unwind/remote_memory.hpp"

namespace jobwake {
namespace {

constexpr size_t most_polled = 1024;
constexpr size_t most_open = 4096;

std::vector<int> of_poll(pid_t process, const CallArguments& arguments) {
  if (arguments[1] > most_polled) return {};
  std::vector<pollfd> entries(arguments[1]);
  if (!RemoteMemory(process).read(arguments[0], std::as_writable_bytes(std::span(entries)))) return {};
  std::vector<int> numbers;
  for (const pollfd& entry : entries) {
    if (entry.fd >= 0 && (entry.events & POLLIN) != 0) numbers.push_back(entry.fd);
  }
  return numbers;
}

std::vector<int> of_select(pid_t process, const CallArguments& arguments) {
  const auto count = static_cast<uint32_t>(arguments[0]);
  if (count > most_polled) return {};
  const std::optional<std::string> bits = RemoteMemory(process).bytes(arguments[1], (count + 7) / 8);
  std::vector<int> numbers;
  for (uint32_t number = 0; bits && number < count; ++number) {
    if ((static_cast<uint8_t>((*bits)[number / 8]) >> (number % 8) & 1) != 0)
      numbers.push_back(static_cast<int>(number));
  }
  return numbers;
}

std::vector<int> of_epoll(pid_t process, const CallArguments& arguments) {
  const std::string facts =
      read_if_there(fmt::format("/proc/{}/fdinfo/{}", process, static_cast<int>(arguments[0])));
  std::vector<int> numbers;
  for (const std::string_view line : split(facts, '\n')) {
    // As in "tfd: 5 events: 19 data: 5".
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() > 3 && words[0] == "tfd:" &&
        (parse_number<uint32_t>(words[3], 16).value_or(0) & EPOLLIN) != 0)
      numbers.push_back(parse_number<int>(words[1]).value_or(-1));
  }
  return numbers.size() > most_polled ? std::vector<int>() : numbers;
}

std::set<std::string> listening_sockets(pid_t process) {
  std::set<std::string> targets;
  const auto add = [&](std::string_view inode) { targets.insert(fmt::format("socket:[{}]", inode)); };
  std::string line;
  for (const char* table : {"tcp", "tcp6"}) {
    std::ifstream file(fmt::format("/proc/{}/net/{}", process, table));
    std::getline(file, line);
    while (std::getline(file, line)) {
      // The kernel lists those in the state LISTEN first, and a node may have very many others.
      const std::vector<std::string_view> columns = split(line, ' ');
      if (columns.size() < 10 || columns[3] != "0A") break;
      add(columns[9]);
    }
  }
  constexpr std::string_view accepts_connections = "00010000";
  for (std::ifstream file(fmt::format("/proc/{}/net/unix", process)); std::getline(file, line);) {
    const std::vector<std::string_view> columns = split(line, ' ');
    if (columns.size() > 6 && columns[3] == accepts_connections) add(columns[6]);
  }
  return targets;
}

}  // namespace

std::vector<int> polled_descriptors(pid_t process, const LookedAt::Blocked& wait) {
  if (wait.name.starts_with("epoll")) return of_epoll(process, wait.arguments);
  return wait.name.ends_with("poll") ? of_poll(process, wait.arguments) : of_select(process, wait.arguments);
}

std::vector<OpenDescriptor> DescriptorIndex::find(pid_t process, const std::string& target) {
  const auto [entry, is_new] = open_.try_emplace(process);
  std::multimap<std::string, int>& by_target = entry->second;
  if (is_new) {
    for (const std::string& name : list_directory(fmt::format("/proc/{}/fd", process))) {
      const std::optional<int> number = parse_number<int>(name);
      if (number && by_target.size() < most_open)
        by_target.emplace(read_descriptor_target(process, *number), *number);
    }
  }
  std::vector<OpenDescriptor> found;
  for (auto [each, end] = by_target.equal_range(target); each != end; ++each) {
    // The link's own mode says how the file was opened.
    struct stat link {};
    if (::lstat(fmt::format("/proc/{}/fd/{}", process, each->second).c_str(), &link) == 0)
      found.push_back({process, each->second, (link.st_mode & S_IRUSR) != 0, (link.st_mode & S_IWUSR) != 0});
  }
  return found;
}

bool DescriptorIndex::is_listening(pid_t process, const std::string& target) {
  if (const auto known = verdicts_.find(target); known != verdicts_.end()) return known->second;
  if (!listening_) listening_ = listening_sockets(process);
  if (verdicts_.size() == most_open) verdicts_.clear();
  return verdicts_[target] = listening_->contains(target);
}

}  // namespace jobwake
