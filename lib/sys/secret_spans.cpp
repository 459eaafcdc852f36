#include "lib/sys/secret_spans.hpp"

#include <algorithm>
#include <cctype>

#include "lib/sys/secret_values.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// What is judged of the text after a name. The bound keeps the time linear.
constexpr size_t judged_bytes = 256;
constexpr std::string_view white_space = " \t\r\n";

/// Moves past the first of `starts` that `text` has.
bool skip_one_of(std::string_view& text, Texts starts) {
  const auto* found = std::ranges::find_if(starts, [&](auto start) { return text.starts_with(start); });
  if (found != starts.end()) text.remove_prefix(found->size());
  return found != starts.end();
}

bool skip_all_of(std::string_view& text, std::string_view characters) {
  const size_t count = std::min(text.find_first_not_of(characters), text.size());
  text.remove_prefix(count);
  return count > 0;
}

/// Moves past the opening quote of a string, and gives the closing one; empty if no string starts here.
std::string_view open_quote(std::string_view& text) {
  std::string_view rest = text;
  skip_one_of(rest, {"u8", "b", "r", "f", "u", "L", "$"});
  const std::string_view from = rest;
  if (!skip_one_of(rest, {R"(""")", "'''", "\"", "'", "\\\"", "\\'"})) return {};
  // As in input("password: "), where the quote ends the string that holds the name.
  if (starts_with_any(rest, {", ", "); ", ");\n", ")\n", " + ", " << "}) || rest == ")" || rest == ");")
    return {};
  text = rest;
  return from.substr(0, from.size() - rest.size());
}

std::string_view quoted_value(std::string_view text, std::string_view quote) {
  const bool spans_lines = quote.size() == 3;
  size_t end = 0;
  while (end < text.size() && !text.substr(end).starts_with(quote) && (spans_lines || text[end] != '\n'))
    end += text[end] == '\\' ? 2 : 1;
  return text.substr(0, end);
}

/// As in `,NEXT=`, `&next=` or `",`. Elsewhere these characters may be part of a password.
bool starts_next_item(std::string_view text) {
  if (skip_one_of(text, {"\"", "'"})) return starts_with_any(text, {",", "}", "]"});
  if (!skip_one_of(text, {",", ";", "&"})) return false;
  const auto name_end = std::ranges::find_if_not(text, is_name_character);
  return name_end != text.begin() && name_end != text.end() && *name_end == '=';
}

std::string_view unquoted_value(std::string_view text) {
  if (starts_with_any(text, {"\"", "'"})) return {};
  size_t end = 0;
  while (end < text.size() && white_space.find(text[end]) == std::string::npos &&
         !starts_next_item(text.substr(end)))
    end += text[end] == '\\' ? 2 : 1;
  const std::string_view word = text.substr(0, end);
  return word.substr(0, word.find_last_not_of(",;&|)]}\"'`\\") + 1);
}

/// Moves past the type in `NAME: str = "..."`.
void skip_type(std::string_view& text) {
  std::string_view rest = text;
  skip_all_of(rest, " &");
  const bool has_type = skip_one_of(rest, {"str", "String", "bytes", "Optional[str]"});
  skip_one_of(rest, {"ing", " | None"});
  if (has_type && skip_one_of(rest, {" =", "="})) text = rest;
}

/// Moves from the end of a name to the start of its value, and tells how an unquoted one would be tied to it.
std::optional<Tie> skip_tie(std::string_view& text, bool is_option, Secrecy secrecy) {
  const bool name_is_quoted = skip_one_of(text, {"\"", "'", "\\\"", "\\'"});
  if (const size_t close = text.find(']'); text.starts_with('[') && close != std::string::npos)
    text.remove_prefix(close + 1);
  skip_one_of(text, {"]"});
  const bool has_blank = skip_all_of(text, " \t");
  if (skip_one_of(text, {"==", "!="})) return secrecy == Secrecy::password ? Tie::spaced : Tie::adjacent;
  if (text.starts_with("::")) return std::nullopt;
  if (skip_one_of(text, {":=", "=>", "<-"})) return Tie::spaced;
  if (skip_one_of(text, {"="})) {
    if (has_blank || name_is_quoted) return Tie::spaced;
    return is_option ? Tie::literal : Tie::tight;
  }
  if (skip_one_of(text, {":"})) {
    skip_type(text);
    return Tie::spaced;
  }
  // As in ["--token", "..."] and setenv("API_KEY", "...").
  if (name_is_quoted && skip_one_of(text, {","})) return is_option ? Tie::spaced : Tie::adjacent;
  if (is_option && has_blank) return Tie::literal;
  return has_blank || starts_with_any(text, {"(", "{"}) ? std::optional(Tie::adjacent) : std::nullopt;
}

bool is_in_capitals(std::string_view name) {
  return std::ranges::none_of(name, [](unsigned char c) { return std::islower(c); });
}

/// The end of a line of settings, as opposed to more of a sentence or a statement.
bool ends_line(std::string_view text) {
  skip_all_of(text, " \t\r");
  return text.empty() || starts_with_any(text, {"\n", "#", "\"", "'"});
}

}  // namespace

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '-' || c == '.';
}

bool looks_like_an_option(std::string_view word) {
  constexpr size_t short_option_bytes = 3;
  const bool is_plain = word.find_first_not_of("abcdefghijklmnopqrstuvwxyz_-") == std::string::npos;
  return word.starts_with("--") || (word.starts_with('-') && (is_plain || word.size() <= short_option_bytes));
}

std::optional<std::string_view> secret_after_name(std::string_view name, Secrecy secrecy,
                                                  std::string_view rest) {
  std::string_view near = rest.substr(0, judged_bytes);
  const auto unbounded = [&](std::string_view part) { return rest.substr(part.data() - rest.data()); };
  std::optional<Tie> tie = skip_tie(near, name.starts_with('-'), secrecy);
  if (!tie) return std::nullopt;

  // In source code a string may come in brackets, or on the next line.
  std::string_view string = near;
  const bool opens_a_block = starts_with_any(rest, {":\n", ":\r\n"});
  if (tie == Tie::spaced && !opens_a_block) skip_all_of(string, " \t\r\n(");
  if (tie == Tie::adjacent) skip_all_of(string, " ({");
  if (tie == Tie::tight && name.find_first_of("abcdefghijklmnopqrstuvwxyz") != std::string::npos)
    skip_all_of(string, " ");
  std::string_view quote = open_quote(string);
  const bool is_quoted = !quote.empty();
  if (is_quoted) near = string;
  if (!is_quoted && tie != Tie::tight && tie != Tie::literal) skip_all_of(near, " \t");
  if (skip_one_of(near, {"Bearer ", "bearer ", "Basic ", "token ", "Token "})) tie = Tie::literal;
  const auto value_at = [&](std::string_view text) {
    return is_quoted ? quoted_value(text, quote) : unquoted_value(text);
  };

  const std::string_view value = value_at(near);
  if (name.starts_with('-') && looks_like_an_option(value)) return std::nullopt;
  if (is_quoted && (tie != Tie::adjacent || is_in_capitals(name))) tie = Tie::literal;
  if (tie == Tie::spaced && !ends_line(near.substr(value.size()))) secrecy = std::min(secrecy, Secrecy::key);
  if (!is_secret_value(name, secrecy, *tie, value)) return std::nullopt;
  return value_at(unbounded(near));
}

std::optional<std::string_view> secret_in_url(std::string_view rest) {
  size_t end = 0;
  while (end < rest.size() && std::string_view(" \t\r\n\"").find(rest[end]) == std::string::npos &&
         !rest.substr(end).starts_with("://"))
    ++end;
  const std::string_view url = rest.substr(0, end);
  const std::string_view authority = url.substr(0, url.find('/'));
  const size_t colon = authority.find(':');
  size_t at = authority.rfind('@');
  if (at != std::string::npos && at < colon) {
    const std::string_view user = authority.substr(0, at);
    return looks_generated(user) ? std::optional(user) : std::nullopt;
  }
  if (colon == std::string::npos) return std::nullopt;
  // What is no port is a password with a slash in it.
  const bool has_port = authority.find_first_not_of("0123456789", colon + 1) == std::string::npos;
  if (at == std::string::npos && !has_port && !authority.starts_with('[')) at = url.find('@');
  if (at == std::string::npos || at == colon + 1) return std::nullopt;
  const bool is_image_with_digest = url.substr(at).starts_with("@sha256:");
  return is_image_with_digest ? std::nullopt : std::optional(url.substr(colon + 1, at - colon - 1));
}

}  // namespace jobwake
