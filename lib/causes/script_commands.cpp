#include "lib/causes/script_commands.hpp"

#include <algorithm>
#include <utility>

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

class ScriptSplitter {
 public:
  explicit ScriptSplitter(std::string_view script) : rest_(script) {}

  std::vector<ScriptCommand> split() {
    using enum ScriptCommand::Joint;
    while (!rest_.empty()) {
      if (skip(" ") || skip("\t") || skip("\\\n")) continue;
      if (rest_.front() == '#') {
        advance(rest_.find('\n'));
      } else if (skip("||")) {
        end_command(or_else);
      } else if (skip("&&")) {
        end_command(and_then);
      } else if (skip("|&") || skip("|")) {
        end_command(pipe);
      } else if (skip("\n")) {
        end_command(sequence);
        skip_here_document();
      } else if (skip(";") || skip("(") || skip(")") || (!rest_.starts_with("&>") && skip("&"))) {
        end_command(sequence);
      } else {
        add_word();
      }
    }
    end_command(sequence);
    return std::move(commands_);
  }

 private:
  void advance(size_t bytes) {
    const std::string_view passed = rest_.substr(0, bytes);
    line_ += static_cast<uint32_t>(std::ranges::count(passed, '\n'));
    rest_.remove_prefix(passed.size());
  }

  bool skip(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    advance(start.size());
    return true;
  }

  size_t word_bytes() const {
    char quote = 0;
    size_t depth = 0;
    for (size_t i = 0; i < rest_.size(); ++i) {
      const char letter = rest_[i];
      const char before = i > 0 ? rest_[i - 1] : ' ';
      const bool is_redirection = letter == '&' && (i == 0 || before == '>' || before == '<');
      if (letter == '\\' && quote != '\'') {
        ++i;
      } else if (quote != 0) {
        if (letter == quote) quote = 0;
      } else if (letter == '\'' || letter == '"' || letter == '`') {
        quote = letter;
      } else if (letter == '(' && (depth > 0 || before == '$' || before == '=' || before == '<')) {
        ++depth;
      } else if (depth > 0) {
        if (letter == ')') --depth;
      } else if (std::string_view(" \t\n;|&()").find(letter) != std::string_view::npos && !is_redirection) {
        return i;
      }
    }
    return rest_.size();
  }

  void add_word() {
    const std::string_view word = rest_.substr(0, word_bytes());
    const uint32_t first_line = line_;
    advance(word.size());
    if (open_.words.empty() && takes_keyword(word)) return;
    if (open_.words.empty()) open_.first_line = first_line;
    const bool follows_arrows =
        !open_.words.empty() && (open_.words.back() == "<<" || open_.words.back() == "<<-");
    if (follows_arrows || (word.starts_with("<<") && !word.starts_with("<<<"))) {
      here_delimiter_ = word.substr(std::min(word.size(), word.find_first_not_of("<-")));
      std::erase_if(here_delimiter_,
                    [](char letter) { return letter == '\'' || letter == '"' || letter == '\\'; });
    }
    open_.last_line = line_;
    open_.words.emplace_back(word);
  }

  bool takes_keyword(std::string_view word) {
    const auto is_any = [&](Texts keywords) { return std::ranges::find(keywords, word) != keywords.end(); };
    const bool opens_condition = is_any({"if", "elif", "while", "until"});
    const bool closes_condition = is_any({"then", "do"});
    if (opens_condition || closes_condition) in_condition_ = opens_condition;
    return opens_condition || closes_condition || is_any({"else", "fi", "done", "esac", "{", "}", "!"});
  }

  void end_command(ScriptCommand::Joint joint) {
    if (!open_.words.empty()) {
      open_.is_condition = in_condition_;
      commands_.push_back(std::exchange(open_, {}));
    }
    if (!commands_.empty() && joint != ScriptCommand::Joint::sequence) commands_.back().joint = joint;
  }

  void skip_here_document() {
    while (!here_delimiter_.empty() && !rest_.empty()) {
      const std::string_view line = rest_.substr(0, rest_.find('\n'));
      if (trim(line) == here_delimiter_) here_delimiter_.clear();
      advance(line.size() + 1);
    }
  }

  std::string_view rest_;
  uint32_t line_ = 1;
  std::vector<ScriptCommand> commands_;
  ScriptCommand open_;
  bool in_condition_ = false;
  std::string here_delimiter_;
};

}  // namespace

std::vector<ScriptCommand> commands_of(std::string_view script) { return ScriptSplitter(script).split(); }

}  // namespace jobwake
