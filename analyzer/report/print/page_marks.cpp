#include "analyzer/report/print/page_marks.hpp"

#include "analyzer/account/own_code.hpp"
#include "analyzer/report/print/shown_tree.hpp"

namespace jobwake {
namespace {

std::optional<SourcePlace> place_at(const Names& names, uint32_t location) {
  if (location == no_location || names.locations[location].line == 0 || !names.is_of_program(location))
    return std::nullopt;
  return SourcePlace{names.files[names.locations[location].file], names.locations[location].line};
}

}  // namespace

std::optional<SourcePlace> place_of_failure(const Report& report) {
  if (!report.diagnosis) return std::nullopt;
  const Diagnosis& diagnosis = *report.diagnosis;
  const bool has_own_stack = diagnosis.cause_stack != unknown_stack || diagnosis.culprits.empty();
  const Stack& stack =
      diagnosis.stacks[has_own_stack ? diagnosis.cause_stack : diagnosis.culprits.front().stack()];
  return stack.own_frame ? place_at(diagnosis.names, stack.frames[*stack.own_frame]) : std::nullopt;
}

uint32_t call_of(const Finding& finding, const Profile& profile) {
  if (finding.location == no_location) return root_node;
  return finding.call != root_node ? finding.call : node_at(profile, finding.location);
}

std::optional<SourcePlace> place_of(const Finding& finding, const Profile& profile) {
  if (finding.location == no_location) return std::nullopt;
  if (auto own = place_at(profile.names, finding.location)) return own;
  const CallNode& node = profile.nodes[call_of(finding, profile)];
  return place_at(profile.names, program_line_at(profile, node, finding.location));
}

std::vector<SourcePlace> marked_places(const Report& report) {
  std::vector<SourcePlace> places;
  if (const auto place = place_of_failure(report)) places.push_back(*place);
  for (const Finding& finding : report.findings) {
    if (const auto place = place_of(finding, report.profile)) places.push_back(*place);
  }
  return places;
}

}  // namespace jobwake
