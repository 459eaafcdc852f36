#include "lib/sys/ranges.hpp"

#include <algorithm>
#include <map>

#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr size_t max_name_bytes = 255;

struct PaddedNumber {
  uint32_t value;
  size_t digits;
};

std::vector<PaddedNumber> expand_ranges(std::string_view text, size_t most) {
  std::vector<PaddedNumber> numbers;
  for (const std::string_view range : split(text, ',')) {
    const size_t dash = range.find('-');
    const std::string_view low = trim(range.substr(0, dash));
    const auto first = parse_number<uint32_t>(low);
    const auto last =
        dash == std::string::npos ? first : parse_number<uint32_t>(trim(range.substr(dash + 1)));
    if (!first || !last || *last < *first) fail("'{}' is not a number or a range such as 0-3", range);
    if (numbers.size() + (*last - *first) >= most) {
      fail("'{}' is too long: it has more than {} members", text, most);
    }
    for (uint64_t n = *first; n <= *last; ++n) numbers.push_back({static_cast<uint32_t>(n), low.size()});
  }
  if (numbers.empty()) fail("'{}' is not a list of numbers such as 0-3,7", text);
  return numbers;
}

std::string padded_ranges(std::vector<uint32_t> numbers, size_t digits) {
  std::ranges::sort(numbers);
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] - numbers[last] <= 1) ++last;
    ranges.push_back(fmt::format("{:0{}}", numbers[first], digits));
    if (numbers[last] != numbers[first]) ranges.back() += fmt::format("-{:0{}}", numbers[last], digits);
  }
  return join(ranges, ",");
}

/// Expands one name of a node list, which may hold several brackets, and removes it from `list`.
std::vector<std::string> take_node_pattern(std::string_view& list, size_t most) {
  std::vector<std::string> names{""};
  const auto make_room = [&](size_t more_bytes) {
    if (names.back().size() + more_bytes > max_name_bytes)
      fail("a node name is longer than {} bytes", max_name_bytes);
  };
  while (!list.empty() && list.front() != ',') {
    if (const std::string_view text = list.substr(0, list.find_first_of("[,")); !text.empty()) {
      make_room(text.size());
      for (std::string& name : names) name += text;
      list.remove_prefix(text.size());
      continue;
    }
    const size_t close = list.find(']');
    if (close == std::string::npos) fail("the node list '{}' lacks a ']'", list);
    const auto numbers = expand_ranges(list.substr(1, close - 1), most);
    if (names.size() * numbers.size() > most) fail("the node list '{}' is too long", list);
    for (const auto& number : numbers) make_room(number.digits);
    std::vector<std::string> longer;
    longer.reserve(names.size() * numbers.size());
    for (const std::string& name : names) {
      for (const auto& number : numbers)
        longer.push_back(fmt::format("{}{:0{}}", name, number.value, number.digits));
    }
    names = std::move(longer);
    list.remove_prefix(close + 1);
  }
  return names;
}

}  // namespace

std::vector<uint32_t> parse_ranges(std::string_view text) {
  text = trim(text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<uint32_t> numbers;
  for (const PaddedNumber& number : expand_ranges(text, max_range_members)) numbers.push_back(number.value);
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

std::string format_ranges(std::vector<uint32_t> numbers) { return padded_ranges(std::move(numbers), 1); }

std::vector<std::string> expand_node_list(std::string_view list, size_t most) {
  std::vector<std::string> nodes;
  while (!list.empty()) {
    for (std::string& node : take_node_pattern(list, most)) nodes.push_back(std::move(node));
    if (nodes.size() > most) fail("a node list has more than {} members", most);
    if (!list.empty()) list.remove_prefix(1);
  }
  return nodes;
}

std::string format_node_list(const std::vector<std::string>& nodes) {
  std::map<std::pair<std::string, size_t>, std::vector<uint32_t>> by_stem_and_digits;
  std::vector<std::string> patterns;
  for (const std::string& node : nodes) {
    const size_t stem = node.find_last_not_of("0123456789") + 1;
    if (const auto number = parse_number<uint32_t>(std::string_view(node).substr(stem))) {
      by_stem_and_digits[{node.substr(0, stem), node.size() - stem}].push_back(*number);
    } else if (std::ranges::find(patterns, node) == patterns.end()) {
      patterns.push_back(node);
    }
  }
  for (const auto& [key, numbers] : by_stem_and_digits) {
    const std::string ranges = padded_ranges(numbers, key.second);
    patterns.push_back(key.first + (ranges.size() == key.second ? ranges : "[" + ranges + "]"));
  }
  return join(patterns, ",");
}

std::string short_ranges(const std::vector<uint32_t>& ranks) {
  constexpr size_t most_bytes = 60;
  const std::string all = format_ranges(ranks);
  return all.size() <= most_bytes ? all : all.substr(0, all.rfind(',', most_bytes)) + ",...";
}

}  // namespace jobwake
