// The program's hottest lines, with their text from the source files that are at hand.
#pragma once

#include "analyzer/account/profile.hpp"

namespace jobwake {

struct SourceFile {
  std::string path;
  std::string obstacle;  ///< Why it has no text.
  bool changed = false;  ///< Since the job started.
  /// The hot lines and their neighbours, by number, each with its text and its bin.
  std::map<uint32_t, std::pair<std::string, uint32_t>> lines;
};

struct SourcePlace {
  std::string path;
  uint32_t line = 0;

  auto operator<=>(const SourcePlace&) const = default;
};

struct SourceLines {
  std::vector<SourceFile> files;             ///< Those with wanted lines first, then the hottest.
  std::vector<uint32_t> bin_of_spot;         ///< A line has the time of the libraries that it calls.
  std::vector<uint32_t> script_bin_of_spot;  ///< A script's line also has that of the user's compiled code.
  uint32_t bin_count = 0;
};

/// `wanted` lines are there however little time they have.
SourceLines hot_source_lines(const Profile& profile, const std::vector<SourcePlace>& wanted);

}  // namespace jobwake
