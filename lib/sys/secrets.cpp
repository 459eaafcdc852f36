#include "lib/sys/secrets.hpp"

#include <algorithm>

#include "lib/sys/secret_spans.hpp"
#include "lib/sys/secret_values.hpp"

namespace jobwake {
namespace {

constexpr std::string_view secret_mask = "***";

std::string_view leading_name(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_name_character)};
}

/// The secret that the start of `text` leads to; `name` is the name there, if any.
std::optional<std::string_view> secret_from(std::string_view text, std::string_view name) {
  constexpr std::string_view after_scheme = "://";
  if (text.starts_with(after_scheme)) return secret_in_url(text.substr(after_scheme.size()));
  if (name.empty()) return std::nullopt;
  if (is_known_kind_of_token(name)) return name;
  const std::string_view rest = text.substr(name.size());
  const Secrecy secrecy = name == "Bearer" ? Secrecy::possible : secrecy_of(name);
  if (secrecy == Secrecy::none || rest.starts_with(after_scheme)) return std::nullopt;
  return secret_after_name(name, secrecy, rest);
}

/// As after `bash -c`, `sh -ec` or `sbatch --wrap`.
bool takes_a_script(std::string_view option) {
  return option == "--wrap" ||
         (option.starts_with('-') && !option.starts_with("--") && option.ends_with('c'));
}

bool is_value_of(std::string_view before, std::string_view word) {
  if (before == "Bearer") return true;
  if (leading_name(before) != before || looks_like_an_option(word)) return false;
  const bool is_option = before.starts_with('-');
  if (!is_option && word.find_first_of("=/ ") != std::string::npos) return false;
  return is_secret_value(before, secrecy_of(before), is_option ? Tie::literal : Tie::adjacent, word);
}

std::string mask_word(std::string_view before, std::string_view word) {
  if (is_value_of(before, word)) return std::string(secret_mask);
  const std::string_view name = leading_name(word);
  const std::string_view rest = word.substr(name.size());
  const bool is_assignment = rest.starts_with('=') && !takes_a_script(before);
  if (is_assignment && is_secret_value(name, secrecy_of(name), Tie::literal, rest.substr(1)))
    return std::string(name).append("=").append(secret_mask);
  return mask_secrets(word);
}

}  // namespace

std::string mask_secrets(std::string_view text) {
  std::string masked;
  while (!text.empty()) {
    const std::string_view name = leading_name(text);
    const std::optional<std::string_view> secret = secret_from(text, name);
    const size_t plain_bytes = secret ? secret->data() - text.data() : std::max<size_t>(1, name.size());
    masked.append(text.substr(0, plain_bytes));
    text.remove_prefix(plain_bytes);
    if (!secret) continue;
    masked.append(secret_mask).append(std::ranges::count(*secret, '\n'), '\n');
    text.remove_prefix(secret->size());
  }
  return masked;
}

std::vector<std::string> mask_secrets(const std::vector<std::string>& words) {
  std::vector<std::string> masked;
  masked.reserve(words.size());
  std::string_view before;
  for (const std::string& word : words) {
    masked.push_back(mask_word(before, word));
    before = word;
  }
  return masked;
}

}  // namespace jobwake
