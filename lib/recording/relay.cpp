#include "lib/recording/relay.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lib/sys/text.hpp"

namespace jobwake {

std::string relay_lines(const std::string& node, const std::vector<std::string>& recordings) {
  constexpr size_t bytes_per_line = 400;
  std::string lines;
  for (const std::string& bytes : recordings) {
    lines += node + " file\n";
    for (size_t at = 0; at < bytes.size(); at += bytes_per_line) {
      const auto* start = reinterpret_cast<const uint8_t*>(&bytes[at]);
      lines += fmt::format("{} {:02x}\n", node,
                           fmt::join(start, start + std::min(bytes_per_line, bytes.size() - at), ""));
    }
  }
  return lines + node + " done\n";
}

void RelayReader::read(std::string_view output) {
  for (size_t end = 0; (end = output.find('\n', position_)) != std::string::npos; position_ = end + 1) {
    const auto words = split(output.substr(position_, end - position_), ' ');
    if (words.size() != 2) continue;
    const std::string node(words[0]);
    std::vector<std::string>& recordings = partial_[node];
    if (words[1] == "file") {
      recordings.emplace_back();
    } else if (words[1] == "done") {
      complete_[node] = std::move(recordings);
    } else if (!recordings.empty()) {
      for (size_t at = 0; at < words[1].size(); at += 2) {
        recordings.back() += static_cast<char>(parse_number<uint8_t>(words[1].substr(at, 2), 16).value_or(0));
      }
    }
  }
}

}  // namespace jobwake
