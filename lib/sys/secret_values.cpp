#include "lib/sys/secret_values.hpp"

#include <algorithm>
#include <cctype>

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

bool is_letter(unsigned char c) { return std::isalpha(c); }
bool is_letter_or_digit(unsigned char c) { return std::isalnum(c); }
bool has_digit(std::string_view text) { return text.find_first_of(decimal_digits) != std::string::npos; }

/// The longest run of letters and digits that has a digit, or letters of both cases.
size_t longest_jumble(std::string_view text) {
  size_t longest = 0;
  for (auto start = text.begin(); start != text.end();) {
    const auto end = std::find_if_not(start, text.end(), is_letter_or_digit);
    const std::string_view run(start, end);
    const auto capitals = std::ranges::count_if(run, [](unsigned char c) { return std::isupper(c); });
    const bool has_mixed_case = capitals * 4 > std::ssize(run) && capitals < std::ssize(run);
    const bool is_jumble = has_mixed_case || (has_digit(run) && std::ranges::any_of(run, is_letter));
    if (is_jumble) longest = std::max(longest, run.size());
    start = std::find_if(end, text.end(), is_letter_or_digit);
  }
  return longest;
}

bool is_keyword(std::string_view value) {
  constexpr std::string_view keywords[] = {"true",   "false", "none", "null", "nullptr", "nil",
                                           "yes",    "no",    "on",   "off",  "str",     "string",
                                           "lambda", "await", "new",  "int",  ".false.", ".true."};
  return std::ranges::find(keywords, lower_case(value)) != std::end(keywords);
}

/// `$NAME`, `${...}`, `$(...)`, `{name}` and `%s` stand for a secret that is elsewhere.
bool is_placeholder(std::string_view value) {
  const bool is_variable = value.size() > 1 && value.starts_with('$') &&
                           value.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_", 1) == std::string::npos;
  const bool is_conversion = starts_with_any(value, {"%s", "%d"}) && (value.size() == 2 || value[2] == '\\');
  const bool is_field = value.starts_with('{') && !has_digit(value) && value.find(':') == std::string::npos;
  return is_variable || is_field || starts_with_any(value, {"${", "$("}) || is_conversion;
}

/// As in `sort --key=2,3`.
bool is_small_number(std::string_view value) {
  constexpr size_t longest = 5;
  return value.size() <= longest && value.find_first_not_of("0123456789.,-") == std::string::npos;
}

/// A key in base 64 may start with a slash too, but has no dot.
bool is_file_name(std::string_view value) {
  return starts_with_any(value, {"./", "../", "~/"}) ||
         (value.starts_with('/') && value.find('.') != std::string::npos);
}

/// A call, an element, or a variable of the same name, as in `token=args.token`.
bool is_expression(std::string_view name, std::string_view value) {
  const auto is_of_a_variable = [](char c) {
    return is_letter(c) || std::string_view("_.:->*&").find(c) != std::string::npos;
  };
  const std::string_view start(value.begin(), std::ranges::find_if_not(value, is_of_a_variable));
  if (start.size() < value.size()) return value[start.size()] == '(' || value[start.size()] == '[';
  const auto last_member = [](std::string_view path) { return path.substr(path.find_last_of(".>") + 1); };
  return last_member(value) == last_member(name) || starts_with_any(value, {"self.", "args.", "this->"});
}

}  // namespace

bool looks_generated(std::string_view value) {
  constexpr size_t shortest = 12;
  return longest_jumble(value) >= shortest;
}

bool is_known_kind_of_token(std::string_view word) {
  constexpr size_t shortest = 20;
  return starts_with_any(word, {"hf_", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "sk-", "xoxb-"}) &&
         longest_jumble(word) >= shortest;
}

bool is_secret_value(std::string_view name, Secrecy secrecy, Tie tie, std::string_view value) {
  if (secrecy == Secrecy::none || value.empty() || is_keyword(value) || is_placeholder(value)) return false;
  if (tie != Tie::literal && is_expression(name, value)) return false;
  if (secrecy != Secrecy::password) {
    const bool is_punctuation = std::ranges::none_of(value, is_letter_or_digit);
    if (is_punctuation || is_small_number(value) || is_file_name(value)) return false;
  }
  if (secrecy == Secrecy::possible || tie == Tie::adjacent) return looks_generated(value);

  constexpr size_t shortest_key = 6;
  const bool is_unlike_a_word = looks_generated(value) || (value.size() >= shortest_key && has_digit(value));
  if (secrecy == Secrecy::bare_key) return is_unlike_a_word;
  return tie != Tie::spaced || secrecy == Secrecy::password || is_unlike_a_word;
}

}  // namespace jobwake
