// The data has the shape that share/page/data.js declares.

#include "analyzer/report/print/report_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analyzer/account/sentences.hpp"
#include "analyzer/account/wording.hpp"
#include "analyzer/diagnose/print/merged_tree.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/format/clipped.hpp"
#include "analyzer/format/json.hpp"
#include "analyzer/html/page_parts.hpp"
#include "analyzer/report/print/gpu_report.hpp"
#include "analyzer/report/print/heat.hpp"
#include "analyzer/report/print/page_lists.hpp"
#include "analyzer/report/print/page_marks.hpp"
#include "analyzer/report/print/report_json.hpp"
#include "analyzer/report/print/shown_tree.hpp"
#include "analyzer/report/print/source_lines.hpp"
#include "analyzer/symbols/names.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// A browser would obey the controls that reorder text.
void make_printable(Json& value) {
  if (value.is_string()) value = printable(value.get_ref<const std::string&>());
  if (!value.is_structured()) return;
  for (Json& member : value) make_printable(member);
}

void keep_first(Json& list, size_t count) {
  if (list.size() > count) list.erase(list.begin() + static_cast<ptrdiff_t>(count), list.end());
}

Json diagnosis_data(const Diagnosis& diagnosis) {
  constexpr size_t most_frames = 2000;
  const std::vector<MergedFrame> frames = merged_tree(diagnosis);
  Json tree = Json::array();
  for (const MergedFrame& frame : std::span(frames).first(std::min(frames.size(), most_frames))) {
    tree.push_back({{"parent", frame.parent},
                    {"name", clipped(frame.label.front(), 120)},
                    {"line", frame.label.size() > 1 ? clipped(frame.label.back(), 60) : ""},
                    {"ranks", branch_words(frames, frame)},
                    {"culprit", frame.has_culprit}});
  }
  return {{"lines", diagnosis.headline},
          {"causeLine", diagnosis.cause_line},
          {"next", diagnosis.next_step},
          {"failed", diagnosis.verdict != Verdict::running},
          {"tree", tree},
          {"leftOut", frames.size() - tree.size()}};
}

class PageData {
 public:
  PageData(const Report& report, double min_share)
      : report_(report),
        profile_(report.profile),
        tree_(shown_tree(profile_, min_share)),
        sources_(hot_source_lines(profile_, marked_places(report))),
        axis_(time_axis(profile_)) {}

  Json document() const {
    const std::vector<RankGroup> groups = group_ranks(profile_);
    Json all{{"title", printable(fmt::format("Job {} ({})", job_title(profile_.job), profile_.job.name))},
             {"headline", Json::array({report_.job_sentence, report_.time_sentence})},
             {"next", report_.next_step},
             {"facts", facts()},
             {"findings", findings()},
             {"failingLine", source_line(place_of_failure(report_))},
             {"steps", steps_data(profile_, groups)},
             {"slowest", slowest_ranks_data(profile_, groups)},
             {"columnSeconds", to_seconds(axis_.column_us)},
             {"sources", sources()},
             {"gpu", gpu()},
             {"coverage", report_.coverage_sentences},
             {"merged", merged(groups)}};
    for (size_t i = 0; i < activity_count; ++i) {
      const ActivityWords& words = words_for(static_cast<Activity>(i), profile_);
      all["activities"].push_back({{"key", words.key}, {"label", words.label}});
    }
    for (const CorePart part : core_parts) {
      const CorePartWords& words = words_for(part);
      all["account"].push_back({{"key", words.key},
                                {"label", words.label},
                                {"colour", words.colour},
                                {"seconds", to_seconds(report_.account[part])}});
    }
    constexpr size_t most_programs = 30;
    all["programs"] = programs_json(profile_);
    keep_first(all["programs"], most_programs);
    constexpr size_t most_mpi_calls = 20;
    all["mpiCalls"] = mpi_calls_json(profile_);
    keep_first(all["mpiCalls"], most_mpi_calls);
    constexpr size_t most_files = 20;
    all["files"] = files_json(profile_);
    keep_first(all["files"], most_files);
    for (Json& row : all["files"]) row.erase("ranks");
    add_tree(all);
    Json& rows = all["groups"] = Json::array();
    for (const RankGroup group : groups) rows.push_back(row(group));
    all["launchers"] = times({&profile_.launchers, 1});
    return all;
  }

 private:
  Json facts() const {
    const JobOutline& job = profile_.job;
    Json list = Json::array();
    for (const auto& [name, value] : std::vector<std::pair<const char*, std::string>>{
             {"User", job.user},
             {"Cluster", job.cluster},
             {"Partition", job.partition},
             {"Started", local_time_text(job.started_unix_us)},
             {"Allocated",
              job.job_id == 0 ? "" : core_time_text(static_cast<double>(profile_.allocation.core_us))},
             {"Peak memory of a rank", bytes_text(static_cast<double>(profile_.peak_rss_bytes.max))},
             {"Command", job.steps.size() == 1 ? command_line_of(job.steps.front()) : ""}}) {
      if (!value.empty()) list.push_back({{"name", name}, {"value", clipped(value, 200)}});
    }
    return list;
  }

  Json findings() const {
    Json list = Json::array();
    for (const Finding& each : report_.findings) {
      list.push_back(
          {{"summary", printable(each.summary)},
           {"evidence", printable(each.evidence)},
           {"next", printable(each.next_step)},
           {"stake", each.stake == Stake::risk               ? "A risk"
                     : each.stake == Stake::request          ? "For the next run"
                     : each.stake_us >= least_shown_stake_us ? core_time_text(each.stake_us) + " at stake"
                                                             : ""},
           {"isOfTheJob", each.stake != Stake::none},
           {"node", tree_.bin_of_node[call_of(each, profile_)]},
           {"line", source_line(place_of(each, profile_))}});
    }
    return list;
  }

  Json source_line(const std::optional<SourcePlace>& place) const {
    if (!place) return nullptr;
    const auto file = std::ranges::find(sources_.files, place->path, &SourceFile::path);
    if (!file->lines.contains(place->line)) return nullptr;
    return {{"file", file - sources_.files.begin()}, {"number", place->line}};
  }

  std::string short_name(uint32_t location) const {
    return clipped(short_function_name(profile_.function_at(location).name), 120);
  }

  void add_tree(Json& all) const {
    constexpr size_t most_name_bytes = 1'000'000;
    constexpr size_t always_room_bytes = 150;
    std::map<uint32_t, size_t> indices;
    Json functions = Json::array({{{"name", "all"}, {"full", ""}, {"module", ""}}});
    Json nodes = Json::array({Json::array({0, 0, 0, "", ""})});
    size_t name_bytes = 0;
    for (size_t i = 1; i < tree_.nodes.size(); ++i) {
      const CallNode& node = profile_.nodes[tree_.nodes[i]];
      const auto [index, is_new] =
          indices.try_emplace(profile_.names.locations[node.location].function, functions.size());
      if (is_new) {
        const Function& function = profile_.function_at(node.location);
        const std::string full =
            clipped(function.name, name_bytes < most_name_bytes ? 8000 : always_room_bytes);
        name_bytes += full.size();
        functions.push_back({{"name", short_name(node.location)},
                             {"full", full == short_name(node.location) ? "" : full},
                             {"module", clipped(base_name(function.module), 40)}});
      }
      nodes.push_back(
          {tree_.parents[i], index->second, node.activity,
           tree_.parents[i] == 0 ? "" : clipped(line_text(profile_.names, node.call_site), 60),
           is_opaque(node.activity) ? "" : clipped(line_text(profile_.names, node.location), 60)});
    }
    all["functions"] = std::move(functions);
    all["nodes"] = std::move(nodes);
  }

  /// In a unit of their own, which keeps the numbers short.
  Json times(RankGroup group) const {
    std::vector<uint64_t> activity_us(activity_count);
    for (const RankProfile& rank : group) {
      for (size_t i = 0; i < activity_count; ++i) activity_us[i] += rank.activity_us[i];
    }
    const uint64_t unit_us =
        std::accumulate(activity_us.begin(), activity_us.end(), uint64_t{0}) / 200'000 + 1;
    const auto in_units = [&](std::vector<uint64_t> times_us) {
      for (uint64_t& each : times_us) each = (each + unit_us / 2) / unit_us;
      return times_us;
    };
    std::vector<uint64_t> lines_us = binned_times(group, sources_.bin_of_spot, sources_.bin_count);
    std::ranges::transform(lines_us, binned_times(group, sources_.script_bin_of_spot, sources_.bin_count),
                           lines_us.begin(), std::plus());
    return {{"unit", to_seconds(unit_us)},
            {"activities", in_units(activity_us)},
            {"selves", in_units(binned_times(group, tree_.bin_of_spot, tree_.nodes.size()))},
            {"lines", in_units(lines_us)}};
  }

  Json row(RankGroup group) const {
    std::set<std::string> nodes;
    for (const RankProfile& rank : group) nodes.insert(rank.node);
    Json heat = Json::array();
    for (const HeatCell& cell : heat_row(group, axis_)) {
      const double all_us = std::accumulate(cell.activity_us.begin(), cell.activity_us.end(), 0.0);
      Json& numbers = heat.emplace_back();
      if (all_us < 1) continue;
      for (const double time_us : cell.activity_us) numbers.push_back(std::lround(time_us / all_us * 100));
      numbers.push_back((cell.rss_bytes + (1 << 19)) >> 20);
    }
    const auto [lowest, highest] =
        std::ranges::minmax_element(group, [](const auto& a, const auto& b) { return a.rank < b.rank; });
    return {{"label", printable(group_label(profile_, group))},
            {"first", lowest->rank},
            {"last", highest->rank},
            {"count", group.size()},
            {"nodes", clipped(format_node_list({nodes.begin(), nodes.end()}), 80)},
            {"times", times(group)},
            {"heat", std::move(heat)}};
  }

  Json sources() const {
    Json list = Json::array();
    for (const SourceFile& file : sources_.files) {
      Json lines = Json::array();
      for (const auto& [number, line] : file.lines)
        lines.push_back({{"number", number}, {"text", line.first}, {"bin", line.second}});
      list.push_back({{"path", clipped(file.path, 500)},
                      {"obstacle", clipped(file.obstacle, 600)},
                      {"changed", file.changed},
                      {"lines", lines}});
    }
    return list;
  }

  /// As in the JSON report, but cut to the first of each list.
  Json gpu() const {
    Json all = gpu_json(profile_);
    all.erase("modules");
    all["leftOut"] = 0;
    for (const auto& [key, most] : {std::pair{"devices", 32UL}, {"kernels", 40}, {"copies", 10}}) {
      all["leftOut"] = all["leftOut"].get<size_t>() + all[key].size() - std::min(all[key].size(), most);
      keep_first(all[key], most);
      for (Json& each : all[key]) {
        if (each.erase("timeline") > 0) continue;
        if (each.contains("symbol")) {
          each["short"] = clipped(short_kernel_name(each["symbol"].get<std::string>()), 120);
          each["name"] = clipped(each["name"].get<std::string>(), 4000);
          each.erase("symbol");
        }
        keep_first(each["launches"], 3);
        for (Json& launch : each["launches"]) {
          keep_first(launch["frames"], 3);
          for (Json& frame : launch["frames"])
            frame["function"] = clipped(short_function_name(frame["function"].get<std::string>()), 120);
        }
      }
    }
    return all;
  }

  std::vector<std::string> merged(const std::vector<RankGroup>& groups) const {
    std::vector<std::string> sentences;
    size_t largest = 1;
    for (const RankGroup group : groups) largest = std::max(largest, group.size());
    if (largest > 1) {
      sentences.push_back(fmt::format(
          "To keep this page small, its {} are merged into {} of up to {} neighbours each; --ranks makes a "
          "page of fewer.",
          count_of(profile_.ranks.size(), "rank"), count_of(groups.size(), "row"), count_text(largest)));
    }
    if (tree_.left_out > 0)
      sentences.push_back(fmt::format("The {} with the least time count as their callers' own.",
                                      count_of(tree_.left_out, "call path")));
    return sentences;
  }

  const Report& report_;
  const Profile& profile_;
  ShownTree tree_;
  SourceLines sources_;
  TimeAxis axis_;
};

}  // namespace

std::string report_page(const Report& report, double min_share, std::string_view night_link) {
  Json data = PageData(report, min_share).document();
  data["diagnosis"] = report.diagnosis ? diagnosis_data(*report.diagnosis) : Json();
  data["nightLink"] = night_link;
  make_printable(data);
  Html page = installed_markup("report.html");
  page += style_element({"report.css"});
  page += data_element(compact_json(data));
  page += script_element({"theme.js", "data.js", "elements.js", "verdict.js", "steps.js", "heat.js",
                          "flame.js", "tables.js", "source.js", "details.js", "main.js", "narrow_tables.js"});
  return page.markup();
}

}  // namespace jobwake
