#include "spank_plugin/collector/probes/costs/file_names.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "lib/frames/channels.hpp"
#include "lib/sys/file.hpp"
#include "spank_plugin/collector/unwind/remote_memory.hpp"

namespace jobwake {
namespace {

constexpr size_t most_path_bytes = 1024;

/// Since a sample, its descriptor may have been closed and given to a file that the call cannot have used.
bool allows(pid_t process, uint64_t descriptor, FileOperation operation) {
  if (operation != FileOperation::read && operation != FileOperation::write) return true;
  struct stat link {};
  return ::lstat(fmt::format("/proc/{}/fd/{}", process, static_cast<int>(descriptor)).c_str(), &link) == 0 &&
         (link.st_mode & (operation == FileOperation::read ? S_IRUSR : S_IWUSR)) != 0;
}

SeenFile file_of_descriptor(const SeenCall& seen) {
  const std::string target = read_descriptor_target(seen.process, seen.arguments[0]);
  if (target.empty()) return {};
  if (channel_of(target) != Channel::file) return {SeenFile::Kind::none};
  if (seen.is_over && !allows(seen.process, seen.arguments[0], seen.call.operation)) return {};
  return {SeenFile::Kind::open, std::string(without_deleted_mark(target))};
}

std::optional<std::string> text_in_copy(const SeenCall& seen, uint64_t address) {
  std::string text;
  for (uint64_t at = address - seen.sp; text.size() < most_path_bytes; ++at) {
    const bool is_in_first = at < seen.stack[0].size();
    const uint64_t index = is_in_first ? at : at - seen.stack[0].size();
    const std::span<const std::byte> part = seen.stack[is_in_first ? 0 : 1];
    if (index >= part.size()) break;
    if (part[index] == std::byte{0}) return text;
    text += static_cast<char>(part[index]);
  }
  return std::nullopt;
}

bool looks_like_a_path(std::string_view text) {
  return text.size() < most_path_bytes && printable(text) == text && text.find("://") == std::string::npos;
}

std::string base_directory(const SeenCall& seen, bool has_descriptor) {
  if (has_descriptor && static_cast<int>(seen.arguments[0]) != AT_FDCWD)
    return read_descriptor_target(seen.process, seen.arguments[0]);
  std::error_code ignored;
  return fs::read_symlink(fmt::format("/proc/{}/cwd", seen.process), ignored);
}

SeenFile file_of_path(const SeenCall& seen) {
  // An older C library's open has no descriptor before its path.
  constexpr int most_descriptors = 1 << 20;
  const auto first = static_cast<int64_t>(seen.arguments[0]);
  const bool has_descriptor = seen.call.subject == FileCall::Subject::path_at &&
                              (first < most_descriptors || static_cast<int>(first) == AT_FDCWD);
  const size_t place = has_descriptor ? 1 : 0;
  std::optional<std::string> name = text_in_copy(seen, seen.arguments[place]);
  const bool is_late = !name && seen.is_over;
  if (!name) name = RemoteMemory(seen.process).text(seen.arguments[place], most_path_bytes);
  if (!name || (is_late && !looks_like_a_path(*name))) return {};
  // glibc's fstat is a call with an empty path.
  if (name->empty()) return has_descriptor ? file_of_descriptor(seen) : SeenFile();
  const fs::path path =
      name->starts_with('/') ? fs::path(*name) : fs::path(base_directory(seen, has_descriptor)) / *name;
  if (!path.is_absolute()) return {};
  const bool makes = seen.call.opens && (seen.arguments[place + 1] & O_CREAT) != 0;
  return {is_late ? SeenFile::Kind::likely : SeenFile::Kind::named, path.lexically_normal(),
          seen.call.looks_up && !makes};
}

/// mountinfo has a space as \040.
std::string unescaped_mount_point(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto code = text.starts_with('\\') ? parse_number<uint8_t>(text.substr(1, 3), 8) : std::nullopt;
    plain += code ? static_cast<char>(*code) : text.front();
    text.remove_prefix(std::min<size_t>(text.size(), code ? 4 : 1));
  }
  return plain;
}

}  // namespace

SeenFile file_of(const SeenCall& seen) {
  return seen.call.subject == FileCall::Subject::descriptor ? file_of_descriptor(seen) : file_of_path(seen);
}

std::string file_system_of(std::string_view path, std::string_view mounts) {
  constexpr size_t mount_point_field = 4;
  const std::string directory = std::string(path) + "/";
  std::string_view type;
  size_t longest = 0;
  for (const std::string_view line : split(mounts, '\n')) {
    const std::vector<std::string_view> fields = split(line, ' ');
    const auto dash = std::ranges::find(fields, "-");
    if (fields.size() <= mount_point_field || fields.end() - dash < 2) continue;
    std::string point = unescaped_mount_point(fields[mount_point_field]);
    if (!point.ends_with('/')) point += '/';
    // A later mount hides an earlier one at its place.
    if (!directory.starts_with(point) || point.size() < longest) continue;
    longest = point.size();
    type = dash[1];
  }
  return std::string(type);
}

}  // namespace jobwake
