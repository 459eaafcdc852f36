#include "analyzer/page/source_lines.hpp"

#include <fcntl.h>

#include <algorithm>
#include <sstream>

#include "analyzer/profile/own_code.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

using FileAndLine = std::pair<uint32_t, uint32_t>;

/// A recording can name any file, and an admin's page of it may go to its owner.
bool owner_could_read(const fs::path& path, const struct stat& status, uid_t owner) {
  if (owner == ::geteuid() || status.st_uid == owner) return true;
  for (fs::path above = fs::canonical(path); above != "/";) {
    above = above.parent_path();
    struct stat directory {};
    if (::stat(above.c_str(), &directory) != 0 ||
        (directory.st_uid != owner && !(directory.st_mode & S_IXOTH)))
      return false;
  }
  return status.st_mode & S_IROTH;
}

void add_text(SourceFile& source, const Profile& profile) {
  constexpr size_t max_source_bytes = 16 << 20;
  constexpr size_t max_line_bytes = 300;
  const OpenFile file = open_regular(source.path);
  if (!owner_could_read(source.path, file.status, profile.owner))
    fail("the job's owner may not be allowed to read it");
  source.changed = modified_ns(file.status) / 1000 > profile.job.started_unix_us;
  std::istringstream text(read_all(file.fd, max_source_bytes, source.path));
  uint32_t number = 0;
  for (std::string line; std::getline(text, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (const auto wanted = source.lines.find(++number); wanted != source.lines.end())
      wanted->second.first = line.substr(0, max_line_bytes);
  }
  if (!source.changed) source.lines.erase(source.lines.upper_bound(number), source.lines.end());
}

}  // namespace

SourceLines hot_source_lines(const Profile& profile) {
  constexpr size_t most_hot_lines = 40;
  constexpr double least_share = 0.005;
  constexpr uint32_t neighbours = 2;
  std::vector<FileAndLine> line_of_spot(profile.spots.size());
  std::map<FileAndLine, uint64_t> line_us;
  for (size_t id = root_spot + 1; id < profile.spots.size(); ++id) {
    const Spot& spot = profile.spots[id];
    if (spot.cpu_us + spot.other_us == 0) continue;
    const Location& place =
        profile.names.locations[program_line_at(profile, profile.nodes[spot.node], spot.location)];
    if (place.line != 0) line_us[line_of_spot[id] = {place.file, place.line}] += spot.cpu_us + spot.other_us;
  }
  std::vector<std::pair<FileAndLine, uint64_t>> hottest(line_us.begin(), line_us.end());
  std::stable_sort(hottest.begin(), hottest.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  hottest.resize(std::min(hottest.size(), most_hot_lines));

  SourceLines result;
  std::map<uint32_t, size_t> files;
  std::map<FileAndLine, uint32_t> bins;
  for (const auto& [place, time_us] : hottest) {
    if (profile.share(time_us) < least_share) break;
    const auto [file, line] = place;
    if (files.try_emplace(file, result.files.size()).second)
      result.files.push_back({profile.names.files[file]});
    for (uint32_t near = line - std::min(line - 1, neighbours); near <= line + neighbours; ++near)
      result.files[files[file]].lines[near].second =
          bins.try_emplace({file, near}, bins.size()).first->second;
  }
  result.bin_count = static_cast<uint32_t>(bins.size());
  result.bin_of_spot.reserve(line_of_spot.size());
  for (const FileAndLine& line : line_of_spot)
    result.bin_of_spot.push_back(bins.contains(line) ? bins[line] : UINT32_MAX);
  for (SourceFile& file : result.files) {
    try {
      add_text(file, profile);
    } catch (const std::runtime_error& error) {
      file.obstacle = error.what();
    }
  }
  return result;
}

}  // namespace jobwake
