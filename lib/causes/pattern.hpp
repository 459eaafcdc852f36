// A regular expression whose search takes bounded time.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

struct pcre2_real_code_8;

namespace jobwake {

struct Match {
  size_t start = 0;
  std::string text;
  std::map<std::string, std::string, std::less<>> groups;  ///< By name; empty for one that took no part.

  std::string group(std::string_view name) const {
    const auto found = groups.find(name);
    return found == groups.end() ? "" : found->second;
  }
};

struct TooManySteps : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// In PCRE2's syntax, on bytes. `^` and `$` match at each line.
class Pattern {
 public:
  /// Throws what is wrong with it.
  explicit Pattern(std::string_view source);

  bool has_group(std::string_view name) const { return group_numbers_.contains(name); }
  /// Throws `TooManySteps`.
  std::optional<Match> last_match(std::string_view text) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
  std::map<std::string, uint32_t, std::less<>> group_numbers_;
};

}  // namespace jobwake
