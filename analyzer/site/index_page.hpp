// The index of a site's nights. Each night's directory has a small file with its row.
#pragma once

#include "analyzer/nightly/night.hpp"
#include "analyzer/site/private_folder.hpp"

namespace jobwake {

constexpr std::string_view entry_file_name = "night.txt";
constexpr std::string_view entry_mark = "jobwake night 1\n";

struct IndexEntry {
  std::string folder;
  uint64_t until_unix_s = 0;
  std::vector<std::string> cells;  ///< The first is the night's name.
};

void write_index_entry(const Night& night, const PrivateFolder& folder);
/// The latest first.
std::vector<IndexEntry> read_index_entries(const PrivateFolder& site);

std::string index_page(const std::vector<IndexEntry>& entries);

}  // namespace jobwake
