#include "lib/causes/rules.hpp"

#include <algorithm>

#include "config/toml_file.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/installation.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr std::string_view name_letters = "abcdefghijklmnopqrstuvwxyz0123456789_";

/// Gives the text with what `value_of` makes of each name in braces.
std::string with_fields(std::string_view text, const auto& value_of) {
  std::string result;
  for (size_t open = 0; (open = text.find('{')) != std::string_view::npos;) {
    const size_t close = text.find_first_not_of(name_letters, open + 1);
    const bool is_field = close != std::string_view::npos && close > open + 1 && text[close] == '}';
    result += text.substr(0, is_field ? open : open + 1);
    if (is_field) result += value_of(text.substr(open + 1, close - open - 1));
    text.remove_prefix((is_field ? close : open) + 1);
  }
  return result.append(text);
}

std::string text_in(const toml::node& node) {
  const std::string text = node.value_exact<std::string>().value_or("");
  if (text.empty()) fail("must be a text in quotes");
  return text;
}

bool truth_in(const toml::node& node) {
  if (!node.is_boolean()) fail("must be true or false, without quotes");
  return node.value_or(false);
}

const toml::array& list_in(const toml::node& node) {
  if (!node.is_array()) fail("must be a list in brackets");
  return *node.as_array();
}

uint32_t status_in(const toml::node& node) {
  const int64_t status = node.value_exact<int64_t>().value_or(-1);
  if (status < 1 || status > 255) fail("must list numbers from 1 to 255");
  return static_cast<uint32_t>(status);
}

FailureRole role_in(const toml::node& node) {
  const std::string blamed = text_in(node);
  if (blamed == "child") return FailureRole::relay;
  if (blamed != "peer") fail(R"(must be "child" or "peer")");
  return FailureRole::lost_peer;
}

void set_key(CauseRule& rule, std::string_view key, const toml::node& value) {
  if (key == "kind") {
    rule.kind = text_in(value);
    if (rule.kind.find_first_not_of(name_letters) != std::string::npos) fail("must have only a-z, 0-9 and _");
  } else if (key == "pattern") {
    rule.pattern.emplace(text_in(value));
  } else if (key == "programs") {
    for (const toml::node& each : list_in(value)) rule.programs.push_back(text_in(each));
  } else if (key == "statuses") {
    for (const toml::node& each : list_in(value)) rule.statuses.push_back(status_in(each));
  } else if (key == "message") {
    rule.message = text_in(value);
  } else if (key == "next_step") {
    rule.next_step = text_in(value);
  } else if (key == "blames") {
    rule.role = role_in(value);
  } else if (key == "general") {
    rule.general = truth_in(value);
  } else if (key == "after_faults") {
    rule.after_faults = truth_in(value);
  } else {
    fail(
        "is none of kind, pattern, next_step, message, programs, statuses, blames, general and after_faults");
  }
}

void check_whole(const CauseRule& rule) {
  if (rule.kind.empty()) fail("{}: the rule has no 'kind'", rule.origin);
  if (!rule.pattern && (rule.statuses.empty() || rule.message.empty()))
    fail("{}: the rule needs a 'pattern', or else 'statuses' and a 'message'", rule.origin);
  with_fields(rule.message + rule.next_step, [&](std::string_view name) {
    if (!rule.pattern || !rule.pattern->has_group(name))
      fail("{}: the pattern has no group '{}'", rule.origin, name);
    return "";
  });
}

CauseRule rule_in(const toml::table& table, const std::string& file_name) {
  CauseRule rule{fmt::format("{}:{}", file_name, table.source().begin.line)};
  for (const auto& [key, value] : table) {
    try {
      set_key(rule, key.str(), value);
    } catch (const std::runtime_error& error) {
      fail("{}:{}: '{}' {}{}", file_name, key.source().begin.line, key.str(),
           key == "pattern" && value.is_string() ? "is wrong: " : "", error.what());
    }
  }
  check_whole(rule);
  return rule;
}

RuleTables<CauseRule> tables_of(CauseRules& rules) { return {"rule", rule_in, rules.sound, rules.errors}; }

}  // namespace

void add_cause_rules(std::string_view toml, const std::string& file_name, CauseRules& rules) {
  tables_of(rules).add(toml, file_name);
}

CauseRules load_cause_rules() {
  CauseRules rules;
  tables_of(rules).add_files_in(Installation::of_this_code().causes());
  return rules;
}

std::string filled_in(std::string_view text, const Match& match) {
  return with_fields(text, [&](std::string_view name) { return match.group(name); });
}

}  // namespace jobwake
