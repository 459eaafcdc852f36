#include "lib/sys/path_patterns.hpp"

#include <algorithm>

namespace jobwake {
namespace {

constexpr std::string_view number_letters = "0123456789*";

bool starts_with_number(std::string_view text) { return text.find_first_of(number_letters) == 0; }

/// A number, or the text up to the next.
std::string_view take_piece(std::string_view& text) {
  const size_t end =
      starts_with_number(text) ? text.find_first_not_of(number_letters) : text.find_first_of(number_letters);
  const std::string_view piece = text.substr(0, end);
  text.remove_prefix(piece.size());
  return piece;
}

}  // namespace

std::string path_family(std::string_view path) {
  std::string family;
  while (!path.empty()) {
    const std::string_view piece = take_piece(path);
    family += starts_with_number(piece) ? "*" : piece;
  }
  return family;
}

std::string common_pattern(std::string_view first, std::string_view second) {
  std::string pattern;
  while (!first.empty()) {
    const std::string_view piece = take_piece(first);
    pattern += piece == take_piece(second) ? piece : "*";
  }
  return pattern;
}

std::string common_tree(std::string_view first, std::string_view second) {
  const std::string_view common(first.begin(), std::ranges::mismatch(first, second).in1);
  const std::string_view directory = directory_of(common);
  return directory.size() <= 1 ? "" : std::string(directory) + "/*";
}

std::string_view directory_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "" : path.substr(0, std::max<size_t>(slash, 1));
}

}  // namespace jobwake
