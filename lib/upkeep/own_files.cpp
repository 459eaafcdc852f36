#include "lib/upkeep/own_files.hpp"

#include <elf.h>

#include "lib/gpu_code/entry.hpp"
#include "lib/recording/framing.hpp"
#include "lib/recording/pack.hpp"
#include "lib/recording/reader.hpp"
#include "lib/recording/store.hpp"
#include "lib/recording/wire.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

bool is_hexadecimal(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

/// STEP.NODE.START.jwk, with JOB before it in the spool.
bool is_named_like_recording(const fs::path& name) {
  const std::vector<std::string_view> parts = split(name.native(), '.');
  return (parts.size() == 4 || parts.size() == 5) && name.extension() == recording_extension &&
         !name.native().starts_with('.') && is_hexadecimal(parts[parts.size() - 2]);
}

/// USER.JOB, or a hash of that.
bool is_named_like_summary(std::string_view name) {
  return split(name, '.').size() == 2 || is_hexadecimal(name);
}

/// The file starts with `magic`, or ends before that does.
bool may_start_with(const OpenFile& file, std::string_view magic, const fs::path& path) {
  return magic.starts_with(read_part(file.fd, 0, magic.size(), path));
}

/// Empty if the recording is too damaged to say.
std::optional<Step> step_of(const OpenFile& file, const PackMember& part, const fs::path& path) {
  try {
    return read_recording_head(file.fd, part.offset, part.size_bytes, path).step;
  } catch (const std::system_error&) {
    throw;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

bool is_own_pack(const OpenFile& file, const fs::path& path) {
  if (!is_pack(file)) return false;
  std::vector<PackMember> members;
  try {
    members = read_pack_index(file, path);
  } catch (const std::runtime_error&) {
    return true;  // The header and the name are all that is left of it.
  }
  const std::optional<Step> step = members.empty() ? std::nullopt : step_of(file, members.front(), path);
  return !step || is_filed_rightly(*step, path.parent_path());
}

/// What every release's summary starts with.
struct SummaryStart {
  std::string fingerprint;

  static void fields(auto& self, auto&& field) { field(1, self.fingerprint); }
};

}  // namespace

bool is_own_recording(const OpenFile& file, const fs::path& path) {
  const std::string name = path.filename();
  if (name == pack_name) return is_own_pack(file, path);
  const auto size_bytes = static_cast<uint64_t>(file.status.st_size);
  if (size_bytes > max_recording_bytes || !is_named_like_recording(name)) return false;
  if (read_part(file.fd, 0, file_magic.size(), path) != file_magic) return false;
  const std::optional<Step> step = step_of(file, {name, size_bytes}, path);
  return !step || (name == store_file_name(*step) && is_filed_rightly(*step, path.parent_path()));
}

bool is_own_summary(const OpenFile& file, const fs::path& path) {
  const auto size_bytes = static_cast<uint64_t>(file.status.st_size);
  if (size_bytes > max_frame_content_bytes || !may_start_with(file, frame_magic, path)) return false;
  const std::string bytes = read_part(file.fd, 0, size_bytes, path);
  try {
    FrameReader frames(bytes);
    if (!frames.next() || frames.frame_bytes() != bytes.size()) return false;
    const auto start = wire::Decoder(max_frame_content_bytes).decode<SummaryStart>(frames.content());
    return is_named_like_summary(path.filename().native()) && is_hexadecimal(start.fingerprint);
  } catch (const std::exception&) {
    return false;
  }
}

bool is_own_draft(const OpenFile& file, const fs::path& path) {
  if (!path.filename().native().starts_with('.')) return false;
  const std::string name = path.stem().native().substr(1);
  if (path.extension() == ".claim")
    return is_named_like_code(name) &&
           (name.ends_with(inventory_extension) || may_start_with(file, ELFMAG, path));
  if (path.extension() != ".new") return false;
  if (name == pack_name) return may_start_with(file, pack_magic, path);
  if (is_named_like_recording(name)) return may_start_with(file, file_magic, path);
  // A summary's goes on with a mark of its writer's host, and its pid.
  const std::vector<std::string_view> parts = split(name, '.');
  const bool has_writer =
      parts.size() > 2 && is_hexadecimal(parts[parts.size() - 2]) && parse_number<pid_t>(parts.back());
  const bool in_cache = intended_name(path.parent_path().parent_path().filename().native()) == "nightly";
  return in_cache && has_writer && may_start_with(file, frame_magic, path);
}

bool is_named_like_code(std::string_view name) {
  constexpr size_t shortest_id = 16;
  if (name.ends_with(inventory_extension)) name.remove_suffix(inventory_extension.size());
  return name.size() >= shortest_id && is_content_id(name);
}

bool is_named_like_users_directory(const fs::path& directory, uid_t owner) {
  const std::string name(intended_name(directory.filename().native()));
  const std::string number = std::to_string(owner);
  const bool owner_has_left = user_name(owner) == number;
  return name == user_directory_name(owner) || name == number || owner_has_left;
}

}  // namespace jobwake
