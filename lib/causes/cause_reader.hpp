// Reads the cause of a failure in its words and its circumstances.
#pragma once

#include <set>

#include "lib/causes/cause.hpp"
#include "lib/causes/rules.hpp"

namespace jobwake {

/// Text that a failing program may have written, with what is known of its end.
struct Testimony {
  std::string_view program;
  uint32_t status = 0;
  bool is_fault = false;
  std::string errors;
  std::string output;
};

class CauseReader {
 public:
  explicit CauseReader(CauseRules rules = load_cause_rules());

  /// By what the process itself has left.
  std::optional<Cause> read(const Failure& failure);
  /// For text that several processes have written: only what a rule knows, or what stands at its very end.
  std::optional<Cause> read_shared(std::string_view text, std::string_view program, uint32_t status,
                                   bool is_fault);

  /// The rules that are bad or too slow, each with its file and line.
  const std::set<std::string>& problems() const { return problems_; }

 private:
  std::optional<Cause> read_words(const Failure& failure);
  std::optional<Cause> by_exception(const Failure& failure, const Testimony& testimony);
  std::optional<Cause> by_rule(const Testimony& testimony, std::string_view text, bool general);
  std::optional<Cause> by_last_lines(const Testimony& testimony, std::string_view text, size_t most_lines);
  std::optional<Match> match_of(const CauseRule& rule, std::string_view text);

  std::vector<CauseRule> rules_;
  std::set<std::string> problems_;
};

/// For a site that records no words.
Cause withheld_cause(const std::string& kind, FailureRole role);

}  // namespace jobwake
