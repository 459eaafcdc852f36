#include <fmt/format.h>

#include "analyzer/diagnose/print/diagnosis_formats.hpp"
#include "analyzer/diagnose/print/merged_tree.hpp"
#include "analyzer/diagnose/words.hpp"
#include "analyzer/format/json.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// Graphviz reads escapes and entities in a label, and wants UTF-8, as JSON does.
std::string dot_label(const std::vector<std::string>& lines) {
  std::vector<std::string> escaped;
  for (const std::string& line : lines) {
    std::string text;
    for (const char c : printable(line)) text += c == '&' ? std::string("&amp;") : std::string(1, c);
    const std::string quoted = compact_json(text);
    escaped.push_back(quoted.substr(1, quoted.size() - 2));
  }
  return "\"" + join(escaped, "\\n") + "\"";
}

}  // namespace

std::string diagnosis_dot(const Diagnosis& diagnosis) {
  const std::vector<MergedFrame> frames = merged_tree(diagnosis);
  std::string text = fmt::format(
      "digraph diagnosis {{\n  graph [label={}, labelloc=t, fontname=sans, ranksep=0.25];\n"
      "  node [shape=box, style=\"rounded,filled\", fillcolor=\"#eeeeee\", fontname=sans];\n  edge "
      "[fontname=sans, fontsize=11];\n",
      dot_label(diagnosis.headline));
  for (size_t id = 0; id < frames.size(); ++id) {
    const MergedFrame& frame = frames[id];
    text += fmt::format("  f{} [label={}{}];\n", id, dot_label(frame.label),
                        frame.has_culprit ? ", fillcolor=\"#fdd0a2\", penwidth=2" : "");
    if (id == 0) continue;
    const std::string branch = branch_words(frames, frame);
    text += fmt::format("  f{} -> f{} [label={}];\n", frame.parent, id,
                        dot_label({branch.empty() ? "" : " " + branch}));
  }
  return text + "}\n";
}

}  // namespace jobwake
