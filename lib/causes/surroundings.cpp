#include "lib/causes/surroundings.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>

#include "lib/sys/in_time.hpp"
#include "lib/sys/secrets.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using Circumstances = std::vector<Circumstance>;
using Kind = Circumstance::Kind;

/// The files of a process, also from outside its container.
class View {
 public:
  explicit View(pid_t process)
      : process_(fmt::format("/proc/{}", process)),
        root_(process_ + "/root"),
        directory_(process_ + "/cwd") {}
  explicit View(const fs::path& directory) : directory_(directory) {}

  std::string reach(const std::string& path) const {
    return path.starts_with('/') ? root_ + path : directory_ + "/" + path;
  }
  bool has(const std::string& path) const { return ::access(reach(path).c_str(), F_OK) == 0; }
  std::string absolute(const std::string& path) const {
    return (target_of(directory_) / path).lexically_normal();
  }

  /// Each with its type.
  std::vector<std::pair<std::string, std::string>> writable_mounts() const {
    std::vector<std::pair<std::string, std::string>> mounts;
    const std::string table = read_if_there(process_ + "/mounts");
    for (const std::string_view line : split(table, '\n')) {
      const std::vector<std::string_view> fields = split(line, ' ');
      if (fields.size() > 3 && fields[3].starts_with("rw")) mounts.emplace_back(fields[1], fields[2]);
    }
    return mounts;
  }

  std::vector<std::string> open_files() const {
    std::vector<std::string> files;
    for (const std::string& descriptor : list_directory(process_ + "/fd")) {
      // The link has the rights with which the file was opened.
      struct stat link {};
      const std::string path = process_ + "/fd/" + descriptor;
      if (::lstat(path.c_str(), &link) == 0 && (link.st_mode & S_IWUSR)) files.push_back(target_of(path));
    }
    std::erase_if(files, [](const std::string& file) { return !file.starts_with('/'); });
    return files;
  }

 private:
  static fs::path target_of(const std::string& link) {
    std::error_code ignored;
    return fs::read_symlink(link, ignored);
  }

  std::string process_;
  std::string root_;
  std::string directory_;
};

bool is_full(const View& view, const std::string& path) {
  // A write can fail while a few blocks are free.
  constexpr uint64_t few_bytes = 65536;
  struct statvfs room {};
  if (::statvfs(view.reach(path).c_str(), &room) != 0 || room.f_blocks == 0) return false;
  return room.f_bavail * room.f_frsize < few_bytes || (room.f_files > 0 && room.f_favail == 0);
}

std::string mount_of(const View& view, const std::string& absolute_path) {
  std::string longest = "/";
  for (const auto& [mount, type] : view.writable_mounts()) {
    if (mount.size() > longest.size() && (absolute_path + "/").starts_with(mount + "/")) longest = mount;
  }
  return longest;
}

std::vector<std::string> paths_in(std::string message) {
  std::ranges::replace_if(
      message, [](char letter) { return std::string_view("'\"`:,()").find(letter) != std::string::npos; },
      ' ');
  std::vector<std::string> paths;
  for (const std::string_view word : split(message, ' ')) {
    if (word.find_first_of("/.") != std::string_view::npos) paths.emplace_back(word);
  }
  return paths;
}

Circumstances find_full_file_system(const View& view, const std::string& message) {
  for (const std::vector<std::string>& paths : {paths_in(message), view.open_files()}) {
    for (const std::string& path : paths) {
      const std::string absolute = view.absolute(path);
      if (is_full(view, view.has(path) ? path : fs::path(absolute).parent_path().native()))
        return {{Kind::full_file_system, path, mount_of(view, absolute)}};
    }
  }
  // The file has been closed. Those of the network are asked only where the process is, since any may hang.
  Circumstances full;
  const std::string own_mount = mount_of(view, view.absolute("."));
  for (const auto& [mount, type] : view.writable_mounts()) {
    const bool may_ask = mount == own_mount || starts_with_any(type, {"tmpfs", "ext", "xfs", "btrfs"});
    if (may_ask && is_full(view, mount)) full.push_back({Kind::full_file_system, mount, mount});
  }
  return full.size() == 1 ? full : Circumstances();
}

Circumstances find_fault_of_script(const View& view, const std::string& program) {
  constexpr size_t first_line_bytes = 256;
  const std::string path = view.reach(program);
  const std::string start = read_part(open_regular(path).fd, 0, first_line_bytes, path);
  const std::string_view line = std::string_view(start).substr(0, start.find('\n'));
  if (!line.starts_with("#!")) return {};
  if (line.ends_with('\r')) return {{Kind::crlf_script, program}};
  const std::vector<std::string_view> words = split(line.substr(2), ' ');
  if (words.empty() || view.has(std::string(words.front()))) return {};
  return {{Kind::missing_interpreter, program, std::string(words.front())}};
}

/// A shell says "not found" of a script that is there, if its interpreter is not.
Circumstances find_faulty_script(const View& view, const std::string& message) {
  const std::vector<std::string> paths = paths_in(message);
  return paths.empty() || !view.has(paths.front()) ? Circumstances()
                                                   : find_fault_of_script(view, paths.front());
}

Circumstances look(auto work) {
  constexpr Duration patience = 1s;
  try {
    Circumstances found = in_time(Clock::now() + patience, std::move(work)).value_or(Circumstances());
    for (Circumstance& each : found) each.subject = mask_secrets(each.subject);
    return found;
  } catch (const std::runtime_error&) {
    return {};
  }
}

}  // namespace

std::vector<Circumstance> examine_surroundings(const Cause& cause, pid_t process) {
  const View view(process);
  const std::string& message = cause.message;
  if (cause.kind == kind_of_full_disk) return look([=] { return find_full_file_system(view, message); });
  if (cause.kind == kind_of_missing_command || cause.kind == kind_of_unfit_command)
    return look([=] { return find_faulty_script(view, message); });
  rlimit files{};
  if (cause.kind == kind_of_file_shortage && ::prlimit(process, RLIMIT_NOFILE, nullptr, &files) == 0)
    return {{.kind = Kind::open_file_limit, .amount = files.rlim_cur}};
  return {};
}

std::vector<Circumstance> examine_program(const std::string& program, const fs::path& working_directory) {
  return look([program, view = View(working_directory)]() -> Circumstances {
    if (!view.has(program)) return {{Kind::missing_program, program}};
    if (::access(view.reach(program).c_str(), X_OK) != 0) return {{Kind::forbidden_program, program}};
    return find_fault_of_script(view, program);
  });
}

std::vector<Circumstance> examine_mapped_file(const std::string& path, uint64_t offset, pid_t process) {
  return look([=, view = View(process)]() -> Circumstances {
    // Shared memory is often removed once it is mapped.
    struct stat file {};
    const bool is_there = ::stat(view.reach(path).c_str(), &file) == 0;
    const auto size = static_cast<uint64_t>(file.st_size);
    if (is_there && offset >= size) return {{.kind = Kind::mapped_file_cut, .subject = path, .amount = size}};
    if (!is_full(view, fs::path(path).parent_path())) return {};
    return {{Kind::mapped_file_on_full, path, mount_of(view, path)}};
  });
}

}  // namespace jobwake
