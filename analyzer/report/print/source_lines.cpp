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

/// Line 0 if it has none, or is a library's.
FileAndLine line_of(const Profile& profile, uint32_t location) {
  if (location == no_location || !profile.names.is_of_program(location)) return {};
  return {profile.names.locations[location].file, profile.names.locations[location].line};
}

/// The script's line from which compiled code of the user's was reached.
FileAndLine script_line_above(const Profile& profile, const Spot& spot, uint32_t own) {
  if (own == no_location || profile.function_at(own).interpreted) return {};
  for (const CallNode* node = &profile.nodes[spot.node]; node->call_site != no_location;
       node = &profile.nodes[node->parent]) {
    if (profile.function_at(node->call_site).interpreted)
      return line_of(profile, program_line_at(profile, profile.nodes[node->parent], node->call_site));
  }
  return {};
}

std::vector<SourcePlace> hottest_places(const Profile& profile,
                                        const std::map<FileAndLine, uint64_t>& line_us) {
  constexpr size_t most_hot_lines = 40;
  constexpr double least_share = 0.005;
  std::vector<std::pair<FileAndLine, uint64_t>> hottest(line_us.begin(), line_us.end());
  std::ranges::stable_sort(hottest, [](const auto& a, const auto& b) { return a.second > b.second; });
  std::vector<SourcePlace> places;
  for (const auto& [place, time_us] : hottest) {
    if (places.size() == most_hot_lines || profile.share(time_us) < least_share) break;
    if (place.second != 0) places.push_back({profile.names.files[place.first], place.second});
  }
  return places;
}

}  // namespace

SourceLines hot_source_lines(const Profile& profile, const std::vector<SourcePlace>& wanted) {
  constexpr uint32_t neighbours = 2;
  std::vector<FileAndLine> own_lines(profile.spots.size());
  std::vector<FileAndLine> script_lines(profile.spots.size());
  std::map<FileAndLine, uint64_t> line_us;
  for (uint32_t id = root_spot + 1; id < profile.spots.size(); ++id) {
    const Spot& spot = profile.spots[id];
    const uint64_t time_us = spot.cpu_us + spot.other_us;
    if (time_us == 0) continue;
    const uint32_t own = program_line_of(profile, id);
    own_lines[id] = line_of(profile, own);
    script_lines[id] = script_line_above(profile, spot, own);
    line_us[own_lines[id]] += time_us;
    line_us[script_lines[id]] += time_us;
  }
  std::vector<SourcePlace> places = wanted;
  std::ranges::move(hottest_places(profile, line_us), std::back_inserter(places));

  SourceLines result;
  std::map<std::string, size_t> files;
  std::map<SourcePlace, uint32_t> bins;
  for (const auto& [path, line] : places) {
    if (files.try_emplace(path, result.files.size()).second) result.files.push_back({path});
    for (uint32_t near = line - std::min(line - 1, neighbours); near <= line + neighbours; ++near)
      result.files[files[path]].lines[near].second =
          bins.try_emplace({path, near}, bins.size()).first->second;
  }
  result.bin_count = static_cast<uint32_t>(bins.size());
  std::map<FileAndLine, uint32_t> bin_of_line{{FileAndLine(), UINT32_MAX}};
  for (const auto& [line, time_us] : line_us) {
    const auto bin = bins.find({profile.names.files[line.first], line.second});
    bin_of_line[line] = bin == bins.end() ? UINT32_MAX : bin->second;
  }
  for (const FileAndLine& line : own_lines) result.bin_of_spot.push_back(bin_of_line[line]);
  for (const FileAndLine& line : script_lines) result.script_bin_of_spot.push_back(bin_of_line[line]);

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
