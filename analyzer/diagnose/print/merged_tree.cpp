#include "analyzer/diagnose/print/merged_tree.hpp"

#include <fmt/format.h>

#include "analyzer/diagnose/words.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/symbols/names.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "lib/sys/ranges.hpp"

namespace jobwake {
namespace {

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
  } else if (stack.wait) {
    labels.push_back({"[blocked in " + stack.wait.name + "]"});
  }
  return labels;
}

}  // namespace

std::vector<MergedFrame> merged_tree(const Diagnosis& diagnosis) {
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
  return frames;
}

std::string branch_words(const std::vector<MergedFrame>& frames, const MergedFrame& frame) {
  if (frame.ranks.size() == frames[frame.parent].ranks.size()) return "";
  return fmt::format("{}: {}", count_of(frame.ranks.size(), "rank"), short_ranges(frame.ranks));
}

}  // namespace jobwake
