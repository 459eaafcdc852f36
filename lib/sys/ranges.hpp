// Slurm's range syntax, for numbers (`0-3,7`) and for node names (`n[01-04],gpu7`).
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace jobwake {

constexpr size_t max_range_members = 4'000'000;

/// Sorted and without repeats. Throws on anything but numbers and ranges, optionally in brackets.
std::vector<uint32_t> parse_ranges(std::string_view text);

std::string format_ranges(std::vector<uint32_t> numbers);
/// The same, cut short if it would fill a line.
std::string short_ranges(const std::vector<uint32_t>& ranks);

/// Slurm's own limit on the nodes of a cluster.
constexpr size_t max_nodes = 65'536;

/// Throws if the list is malformed or has more than `most` names. Its cost is bounded by `most`.
std::vector<std::string> expand_node_list(std::string_view list, size_t most = max_nodes);

std::string format_node_list(const std::vector<std::string>& nodes);

}  // namespace jobwake
