#include "analyzer/diff/difference.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/account/own_code.hpp"
#include "analyzer/diff/change_words.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

/// What a rebuild leaves of a name: no address, no line, and no suffix of the optimiser's.
std::string lasting_name(const Function& function) {
  const std::string& name = function.name;
  if (const size_t offset = name.rfind("+0x"); offset != std::string::npos)
    return name.substr(0, std::min(offset, name.find(".so"))) + "+";
  size_t end = name.size();
  for (const char* suffix : {" [clone ", ".constprop", ".isra", ".part.", ".cold", ".lto_priv", ".llvm."}) {
    if (name.find("omp_fn") == std::string::npos) end = std::min(end, name.find(suffix));
  }
  // DWARF may name an inlined function without its parameters.
  return without_parameters(name.substr(0, end));
}

/// The call trees of both jobs as one, by the names of their functions.
class SharedTree {
 public:
  struct Node {
    uint32_t parent = 0;
    SharedFrame frame;
    std::array<uint64_t, 2> heaviest_us{};
    TimePair self;
  };

  void add(const Profile& profile, bool is_after, bool summed, Difference& result) {
    // A blocked thread is looked at less often than a running one is sampled.
    const double period_us = profile.coverage.period_us();
    const double look_period_us = std::max(period_us, 30'000.0);
    const double scale = summed ? 1 : 1 / std::max(1.0, static_cast<double>(profile.ranks.size()));
    std::vector<uint32_t> shared(profile.nodes.size());
    for (uint32_t id = root_node + 1; id < profile.nodes.size(); ++id) {
      const CallNode& node = profile.nodes[id];
      const uint32_t at = shared[id] = place_of(profile, node, shared[node.parent], is_after);
      const auto cpu_us = static_cast<double>(node.self_cpu_us);
      const auto other_us = static_cast<double>(node.self_other_us);
      TimePair time{.variance = (cpu_us * period_us + other_us * look_period_us) * scale * scale};
      (is_after ? time.after : time.before) = (cpu_us + other_us) * scale;
      nodes[at].self += time;
      result.activities[static_cast<size_t>(node.activity)] += time;
      result.time += time;
    }
  }

  std::vector<Node> nodes{1};

 private:
  uint32_t place_of(const Profile& profile, const CallNode& node, uint32_t parent, bool is_after) {
    if (is_opaque(profile.nodes[node.parent].activity) || (parent == 0 && is_startup(profile, node)))
      return parent;
    const std::string name = lasting_name(profile.function_at(node.location));
    // A split function calls its own part, and the unnamed functions of a module cannot be told apart.
    if (parent != 0 && names_[parent] == name) return parent;
    const auto [entry, is_new] = ids_.try_emplace({parent, name}, nodes.size());
    if (is_new) {
      nodes.push_back({parent});
      names_.push_back(name);
    }
    Node& shared = nodes[entry->second];
    if (node.total_us.total >= shared.heaviest_us[is_after]) {
      shared.heaviest_us[is_after] = node.total_us.total;
      (is_after ? shared.frame.after : shared.frame.before) = node.location;
    }
    return entry->second;
  }

  std::map<std::pair<uint32_t, std::string>, uint32_t> ids_;
  std::vector<std::string> names_{""};
};

std::vector<Finding> findings_only_in(const Report& report, const Report& other) {
  std::vector<Finding> only = report.findings;
  std::erase_if(only, [&](const Finding& each) {
    return std::ranges::count(other.findings, each.id, &Finding::id) > 0;
  });
  return only;
}

}  // namespace

double TimePair::noise() const {
  constexpr double deviations = 4;
  return deviations * std::sqrt(variance);
}

Difference compare(Report before, Report after, const DifferenceOptions& options) {
  Difference result{std::move(before), std::move(after), options.summed};
  SharedTree tree;
  tree.add(result.before.profile, false, options.summed, result);
  tree.add(result.after.profile, true, options.summed, result);
  const double least_us = options.min_share * std::max(result.time.before, result.time.after);
  // Callees come first. What is too small to report in them adds up in their caller.
  for (size_t id = tree.nodes.size(); --id > 0;) {
    const SharedTree::Node& node = tree.nodes[id];
    if (std::abs(node.self.change()) <= std::max(least_us, node.self.noise())) {
      tree.nodes[node.parent].self += node.self;
      continue;
    }
    PathChange& change = result.changes.emplace_back(PathChange{.time = node.self});
    for (size_t at = id; at != 0; at = tree.nodes[at].parent) change.frames.push_back(tree.nodes[at].frame);
  }
  std::ranges::stable_sort(result.changes, [](const PathChange& a, const PathChange& b) {
    return std::abs(a.time.change()) > std::abs(b.time.change());
  });
  result.headline = difference_sentence(result);
  result.findings_gone = findings_only_in(result.before, result.after);
  result.findings_come = findings_only_in(result.after, result.before);
  return result;
}

Difference compare_jobs(const ReportRequest& before, const ReportRequest& after,
                        const DifferenceOptions& options) {
  const FoundJob first_job = find_job(before.job);
  const FoundJob second_job = find_job(after.job);
  Report first = make_report(before, first_job, {});
  Report second = make_report(after, second_job, {});
  for (const Profile* each : {&first.profile, &second.profile}) {
    if (each->ranks.empty()) fail("no rank of job {} was recorded; its report says why", each->job.job);
  }
  return compare(std::move(first), std::move(second), options);
}

}  // namespace jobwake
