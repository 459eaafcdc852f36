#include <fmt/format.h>

#include "analyzer/render/diagnosis_formats.hpp"
#include "analyzer/render/diagnosis_words.hpp"
#include "analyzer/render/json.hpp"
#include "analyzer/render/verdict.hpp"
#include "analyzer/render/wording.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// Graphviz reads escapes and entities in a label, and wants UTF-8, as JSON does.
std::string dot_label(const std::vector<std::string>& lines) {
  std::vector<std::string> escaped;
  for (const std::string& line : lines) {
    std::string text;
    for (const char c : printable(line)) text += c == '&' ? std::string("&amp;") : std::string(1, c);
    const std::string quoted = Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
    escaped.push_back(quoted.substr(1, quoted.size() - 2));
  }
  return "\"" + join(escaped, "\\n") + "\"";
}

struct MergedFrame {
  size_t parent = 0;
  std::vector<std::string> label;
  std::vector<uint32_t> ranks;
  bool has_culprit = false;
};

std::vector<std::vector<std::string>> labels_from_root(const Diagnosis& diagnosis, const RankClass& each) {
  const Stack& stack = diagnosis.stacks[each.first_threads.example.stack];
  std::vector<std::vector<std::string>> labels;
  if (!stack.complete && !stack.frames.empty()) labels.push_back({"[incomplete]"});
  for (size_t frame = stack.frames.size(); frame-- > 0;) {
    // A function that calls itself is drawn once.
    if (frame > 0 && stack.frames[frame] == stack.frames[frame - 1]) continue;
    labels.push_back({short_function_name(diagnosis.function_at(stack.frames[frame]).name)});
    if (std::string line = line_text(diagnosis.names, stack.frames[frame]); !line.empty())
      labels.back().push_back(std::move(line));
  }
  if (each.status != RankStatus::alive) {
    labels.push_back({fmt::format("[{}]", rank_status_name(each.status))});
  } else if (each.first_threads.example.state == ThreadState::stopped) {
    labels.push_back({"[stopped]"});
  } else if (!stack.wait.empty()) {
    labels.push_back({"[blocked in " + stack.wait + "]"});
  }
  return labels;
}

}  // namespace

std::string diagnosis_dot(const Diagnosis& diagnosis) {
  std::vector<MergedFrame> frames{{.label = {"Job " + diagnosis.title}}};
  std::map<std::pair<size_t, std::vector<std::string>>, size_t> children;
  for (const RankClass& each : diagnosis.classes) {
    size_t at = 0;
    for (const std::vector<std::string>& label : labels_from_root(diagnosis, each)) {
      const auto [child, is_new] = children.try_emplace({at, label}, frames.size());
      if (is_new) frames.push_back({at, label});
      MergedFrame& frame = frames[at = child->second];
      frame.ranks.insert(frame.ranks.end(), each.ranks.begin(), each.ranks.end());
      frame.has_culprit |= each.has_culprit;
    }
  }

  std::string text = fmt::format(
      "digraph diagnosis {{\n  graph [label={}, labelloc=t, fontname=sans, ranksep=0.25];\n"
      "  node [shape=box, style=\"rounded,filled\", fillcolor=\"#eeeeee\", fontname=sans];\n  edge "
      "[fontname=sans, fontsize=11];\n",
      dot_label(verdict_lines(diagnosis)));
  for (size_t id = 0; id < frames.size(); ++id) {
    const MergedFrame& frame = frames[id];
    text += fmt::format("  f{} [label={}{}];\n", id, dot_label(frame.label),
                        frame.has_culprit ? ", fillcolor=\"#fdd0a2\", penwidth=2" : "");
    if (id == 0) continue;
    const bool splits = frame.ranks.size() != frames[frame.parent].ranks.size();
    text += fmt::format("  f{} -> f{} [label={}];\n", frame.parent, id,
                        dot_label({splits ? fmt::format(" {}: {}", count_of(frame.ranks.size(), "rank"),
                                                        short_ranges(frame.ranks))
                                          : ""}));
  }
  return text + "}\n";
}

}  // namespace jobwake
