#include "analyzer/report/print/source_lines.hpp"

#include <algorithm>
#include <sstream>

#include "analyzer/account/own_code.hpp"
#include "lib/sys/named_file.hpp"
#include "lib/sys/secrets.hpp"
#include "lib/sys/unicode.hpp"

namespace jobwake {
namespace {

using FileAndLine = std::pair<uint32_t, uint32_t>;

std::string shown_line(std::string_view line) {
  constexpr size_t max_line_bytes = 300;
  constexpr size_t tab_width = 4;
  if (line.ends_with('\r')) line.remove_suffix(1);
  std::string shown;
  for (const char c : first_bytes(line, max_line_bytes)) {
    if (c == '\t') {
      shown.append(tab_width - shown.size() % tab_width, ' ');
    } else {
      shown += c;
    }
  }
  return shown;
}

void add_text(SourceFile& source, const Profile& profile, Instant deadline) {
  constexpr size_t max_source_bytes = 16 << 20;
  const NamedFile file = read_named_file(source.path, profile.owner, max_source_bytes, deadline);
  source.changed = file.modified_ns / 1000 > profile.job.started_unix_us;
  // As a whole, since a secret's name may be on an earlier line.
  std::istringstream text(mask_secrets(file.bytes));
  uint32_t number = 0;
  for (std::string line; std::getline(text, line);) {
    if (const auto wanted = source.lines.find(++number); wanted != source.lines.end())
      wanted->second.first = shown_line(line);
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
  std::ranges::stable_sort(hottest, [](const auto& a, const auto& b) { return a.second > b.second; });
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
  constexpr Duration patience_for_sources = 30s;
  const Instant deadline = Clock::now() + patience_for_sources;
  for (SourceFile& file : result.files) {
    try {
      add_text(file, profile, deadline);
    } catch (const std::runtime_error& error) {
      file.obstacle = error.what();
    }
  }
  return result;
}

}  // namespace jobwake
