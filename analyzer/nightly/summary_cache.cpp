#include "analyzer/nightly/summary_cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <random>

#include "lib/recording/framing.hpp"
#include "lib/recording/wire.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

/// Goes up whenever the same recordings would give another summary.
constexpr int summary_version = 6;

OwnedDirectory open_root(const fs::path& store, const fs::path& elsewhere) {
  const WithoutUmask unmasked;
  if (elsewhere.empty()) return open_summaries(store);
  return OwnedDirectory::under(elsewhere, fmt::format("jobwake-nightly-{}", ::geteuid()),
                               OwnedDirectory::Readers::owner);
}

struct UnsavedSummary {
  std::string folder;  ///< Its first directory.
  FolderSummary summary;
  std::string cause;

  static void fields(auto& self, auto&& field) {
    field(1, self.folder);
    field(2, self.summary);
    field(3, self.cause);
  }
};

std::string entry_name(const JobFolder& folder) {
  constexpr size_t longest_name = 200;
  const fs::path user = folder.directories.front().parent_path().parent_path().filename();
  const std::string name = fmt::format("{}.{}", user.native(), folder.job);
  return name.size() <= longest_name ? name : fmt::format("{:x}", std::hash<std::string>()(name));
}

}  // namespace

SummaryCache::SummaryCache(const fs::path& store, const fs::path& elsewhere, const Settings& settings)
    : basis_(fmt::format("{} {} {} ", JOBWAKE_VERSION, summary_version, settings.hang_seconds)),
      overflow_(::memfd_create("jobwake-summaries", MFD_CLOEXEC)) {
  static_assert(std::has_unique_object_representations_v<Thresholds>);
  basis_.append(reinterpret_cast<const char*>(&settings.findings), sizeof settings.findings);
  if (!overflow_ || ::fcntl(overflow_.get(), F_SETFL, O_APPEND) != 0)
    fail_errno("cannot share memory with the workers");
  try {
    root_ = open_root(store, elsewhere);
  } catch (const std::runtime_error& error) {
    root_fault_ = error.what();
  }
}

std::string SummaryCache::fingerprint(const JobFolder& folder) const {
  std::string facts = basis_;
  for (const fs::path& path : folder.recordings()) {
    struct stat status {};
    ::lstat(path.c_str(), &status);
    // The time of the last change of status cannot be set back.
    facts += fmt::format("{} {} {} {}.{}\n", path.native(), status.st_uid, status.st_size,
                         status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return fmt::format("{:x}", std::hash<std::string>()(facts));
}

std::optional<FolderSummary> SummaryCache::load(const JobFolder& folder) const {
  if (const auto unsaved = unsaved_.find(folder.directories.front()); unsaved != unsaved_.end())
    return unsaved->second;
  if (!root_) return std::nullopt;
  try {
    const fs::path path = root_->path() / folder.first_date() / entry_name(folder);
    const OpenFile file = open_regular(path, O_NOFOLLOW);
    if (file.status.st_uid != ::geteuid()) return std::nullopt;
    const std::string bytes =
        read_part(file.fd, 0, std::min<size_t>(file.status.st_size, max_frame_content_bytes), path);
    FrameReader frames(bytes);
    if (!frames.next()) return std::nullopt;
    return wire::Decoder(max_frame_content_bytes).decode<FolderSummary>(frames.content());
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void SummaryCache::save(const JobFolder& folder, const FolderSummary& summary) const {
  try {
    write(folder, summary);
  } catch (const std::runtime_error& error) {
    std::string frame;
    append_frame(frame, wire::encode(UnsavedSummary{folder.directories.front(), summary, error.what()}));
    write_all(overflow_, frame, "memory");
  }
}

std::string SummaryCache::collect_unsaved() {
  ::lseek(overflow_.get(), 0, SEEK_SET);
  const std::string bytes = read_all(overflow_, SIZE_MAX, "memory");
  std::string cause;
  for (FrameReader frames(bytes); frames.next();) {
    auto unsaved = wire::Decoder(SIZE_MAX).decode<UnsavedSummary>(frames.content());
    unsaved_[unsaved.folder] = std::move(unsaved.summary);
    cause = std::move(unsaved.cause);
  }
  return cause;
}

void SummaryCache::write(const JobFolder& folder, const FolderSummary& summary) const {
  if (!root_) fail("{}", root_fault_);
  static const uint32_t host_mark = std::random_device()();
  const WithoutUmask unmasked;
  std::string bytes;
  append_frame(bytes, wire::encode(summary));
  root_->child(folder.first_date())
      .replace(entry_name(folder), bytes, OwnedDirectory::Durability::cached,
               fmt::format(".{:x}.{}", host_mark, ::getpid()));
}

}  // namespace jobwake
