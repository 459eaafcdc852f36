#include "lib/sys/secret_names.hpp"

#include <algorithm>
#include <cctype>
#include <span>

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using WordList = std::span<const std::string_view>;

constexpr std::string_view password_endings[] = {"password", "passwd",  "passphrase", "passcode",
                                                 "secret",   "sshpass", "dbpass",     "storepass"};
constexpr std::string_view key_endings[] = {"token",      "apikey",     "accesskey",  "secretkey",
                                            "privatekey", "authkey",    "licensekey", "appkey",
                                            "credential", "credentials"};
constexpr std::string_view key_words[] = {"key", "pass", "pwd", "pw", "auth", "authorization", "jwt"};
/// With one of these, a plural is a list of secrets and not a count.
constexpr std::string_view access_words[] = {"api", "access", "auth", "secret"};
/// A name that starts so is a switch or an amount.
constexpr std::string_view switch_words[] = {"no",  "use", "ask", "skip",   "show",    "has",    "is",
                                             "max", "min", "num", "enable", "disable", "prompt", "require"};
/// A name that ends so tells where a secret is, or what it is like.
constexpr std::string_view describing_words[] = {
    "file", "files", "filename", "path",  "dir",    "name",   "id",     "ids",     "url",
    "uri",  "env",   "var",      "stdin", "fd",     "length", "len",    "size",    "bits",
    "type", "count", "mode",     "ttl",   "prompt", "policy", "format", "command", "timeout"};
/// The keys of tables, the tokens of language models and the passes of algorithms.
constexpr std::string_view everyday_kinds[] = {
    "sort",   "primary", "foreign",  "partition", "group",   "cache",  "hash",  "index", "lookup", "dict",
    "map",    "join",    "public",   "pub",       "input",   "output", "label", "text",  "data",   "image",
    "metric", "target",  "column",   "row",       "eos",     "bos",    "pad",   "unk",   "sep",    "cls",
    "mask",   "start",   "stop",     "end",       "special", "next",   "last",  "first", "second", "current",
    "per",    "forward", "backward", "single",    "multi",   "render", "low",   "high",  "band",   "two"};

bool is_among(std::string_view word, WordList words) { return std::ranges::find(words, word) != words.end(); }

bool ends_with_one_of(std::string_view word, WordList endings) {
  return std::ranges::any_of(endings, [&](std::string_view ending) { return word.ends_with(ending); });
}

/// In lower case and without digits: `--hf-token`, `HF_TOKEN2` and `hfToken` have the same.
std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words;
  unsigned char before = 0;
  for (const unsigned char c : name) {
    const bool starts_a_word = !std::isalpha(before) || (std::islower(before) && std::isupper(c));
    if (std::isalpha(c) && starts_a_word) words.emplace_back();
    if (std::isalpha(c)) words.back() += static_cast<char>(std::tolower(c));
    before = c;
  }
  return words;
}

bool names_a_password(std::string_view word) { return ends_with_one_of(word, password_endings); }

bool names_a_key(std::string_view word) {
  return is_among(word, key_words) || ends_with_one_of(word, key_endings);
}

}  // namespace

Secrecy secrecy_of(std::string_view name) {
  const std::vector<std::string> words = words_of_name(name);
  const bool is_working_directory = name == "PWD" || name == "pwd";
  if (words.empty() || is_working_directory || is_among(words.back(), describing_words)) return Secrecy::none;
  const std::string& last = words.back();
  const std::string_view kind = words.size() > 1 ? std::string_view(words[words.size() - 2]) : "";
  const bool has_password = std::ranges::any_of(words, names_a_password);
  const bool is_list_of_keys = (last == "keys" || last == "tokens") && is_among(kind, access_words);
  if (!has_password && !is_list_of_keys && std::ranges::none_of(words, names_a_key)) return Secrecy::none;

  if (is_among(words.front(), switch_words)) return Secrecy::possible;
  if (has_password) return Secrecy::password;
  if (name == "key" || name == "pass" || name == "auth") return Secrecy::bare_key;
  if (is_list_of_keys || (names_a_key(last) && !is_among(kind, everyday_kinds))) return Secrecy::key;
  return Secrecy::possible;
}

}  // namespace jobwake
