#include "spank_plugin/collector/unwind/module_cache.hpp"

#include <fmt/format.h>

#include "lib/sys/file.hpp"
#include "spank_plugin/collector/unwind/mapped_pages.hpp"

namespace jobwake {
namespace {

/// Device numbers are no test: on overlayfs and btrfs, stat gives other ones than the mapping has.
bool is_mapped_file(const struct stat& status, const MappedFile& mapped) {
  // A linker's new file often gets the inode of the one that it replaces. A time in the future is only a
  // file server's clock.
  const Duration age = std::chrono::system_clock::now().time_since_epoch() - Duration(modified_ns(status));
  const bool written_since = age >= 0ns && age < Clock::now() - mapped.time;
  return S_ISREG(status.st_mode) && status.st_ino == mapped.inode && !written_since;
}

struct FoundFile {
  std::string path;
  struct stat status {};
};

/// The process's own root comes first, for containers; it is gone once the process has ended.
std::optional<FoundFile> find_file(pid_t process, const std::string& path, const MappedFile& mapped) {
  for (std::string candidate :
       {fmt::format("/proc/{}/root{}", process, path), path, fmt::format("/proc/{}/exe", process)}) {
    FoundFile file{std::move(candidate)};
    if (::stat(file.path.c_str(), &file.status) == 0 && is_mapped_file(file.status, mapped)) return file;
  }
  return std::nullopt;
}

bool is_in_container(const FoundFile& found, const std::string& path) {
  struct stat outside {};
  const bool is_by_root = found.path != path && found.path.ends_with(path);
  return is_by_root && (::stat(path.c_str(), &outside) != 0 || outside.st_ino != found.status.st_ino);
}

std::optional<ElfFile> open_elf(const FoundFile& found, const std::string& path) {
  for (const std::string& candidate : {found.path, path}) {
    try {
      const OpenFile file = open_regular(candidate);
      if (file.status.st_ino == found.status.st_ino &&
          modified_ns(file.status) == modified_ns(found.status)) {
        return ElfFile::open(file.fd);
      }
    } catch (const std::runtime_error&) {
      continue;  // The process may have ended just now, and its root with it.
    }
  }
  return std::nullopt;
}

}  // namespace

/// `open` is called only for a new one, and may add to its record.
std::shared_ptr<CodeModule> ModuleCache::module_for(Module record, uint64_t inode, const auto& open,
                                                    bool is_callers_own) {
  const auto key = std::tuple(record.path, inode, record.size_bytes, record.modified_ns);
  if (is_full() && !entries_.contains(key)) return nullptr;
  Entry& entry = entries_[key];
  entry.used = true;
  if (entry.module) return entry.module;

  if (entry.id == 0) entry.id = static_cast<uint32_t>(first_file_module + entries_.size() - 1);
  std::optional<ElfFile> file = open(record);
  record.id = entry.id;
  if (file) {
    record.build_id = file->build_id();
  } else {
    record.modified_ns = 0;
  }
  entry.module = std::make_shared<CodeModule>(std::move(record), std::move(file), is_callers_own);
  entry.module->set_memory_short(memory_short_);
  newly_opened_.push_back(entry.module);
  return entry.module;
}

Mapping ModuleCache::resolve(pid_t process, const MappedFile& mapped) {
  const std::string path(without_deleted_mark(mapped.path));
  Mapping mapping{mapped.start, mapped.end, mapped.start - mapped.offset};
  if (path == "[vdso]") {
    mapping.module = module_for({.path = path}, 0, [](Module&) { return ElfFile::vdso(); });
  } else if (mapped.inode == 0) {
    return mapping;
  } else if (const auto found = find_file(process, path, mapped)) {
    const Module record{.path = path,
                        .size_bytes = static_cast<uint64_t>(found->status.st_size),
                        .modified_ns = modified_ns(found->status)};
    const auto open = [&](Module& added) {
      added.in_container = is_in_container(*found, path);
      return open_elf(*found, path);
    };
    mapping.module = module_for(record, mapped.inode, open, found->status.st_uid == ::geteuid());
  } else {
    mapping.module =
        module_for({.path = path}, mapped.inode, [](Module&) { return std::optional<ElfFile>(); });
  }
  if (mapping.module && mapping.module->file()) {
    const auto address = mapping.module->file()->code_address_of_offset(mapped.offset);
    if (address) mapping.bias = mapped.start - *address;
  }
  return mapping;
}

void ModuleCache::set_memory_short(bool is_short) {
  memory_short_ = is_short;
  for (auto& [key, entry] : entries_) {
    if (entry.module) entry.module->set_memory_short(is_short);
  }
}

void ModuleCache::release_pages_if_many() {
  if (!has_mapped_many_pages()) return;
  for (const auto& [key, entry] : entries_) {
    if (entry.module && entry.module->file()) entry.module->file()->release_pages();
  }
  note_all_pages_released();
}

void ModuleCache::close_unused() {
  for (auto& [key, entry] : entries_) {
    if (entry.module.use_count() == 1 && !entry.used) entry.module.reset();
    entry.used = false;
  }
}

}  // namespace jobwake
