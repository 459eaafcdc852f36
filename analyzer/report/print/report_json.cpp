#include "analyzer/report/print/report_json.hpp"

#include <cmath>
#include "analyzer/account/own_code.hpp"
#include "analyzer/account/print/job_json.hpp"
#include "analyzer/account/wording.hpp"
#include "analyzer/diagnose/print/diagnosis_formats.hpp"
#include "analyzer/diagnose/print/task_groups_formats.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/format/json.hpp"
#include "analyzer/report/print/gpu_report.hpp"
#include "lib/sys/ranges.hpp"

namespace jobwake {
namespace {

/// Only the channels that had any.
Json other_bytes_json(const Moved& moved) {
  Json all = Json::object();
  const auto add = [&](std::string_view name, uint64_t read, uint64_t written) {
    if (read + written > 0) all[std::string(name)] = {{"read", read}, {"written", written}};
  };
  for (const Channel channel : {Channel::pipe, Channel::socket, Channel::terminal})
    add(channel_name(channel), moved.read[channel], moved.written[channel]);
  add("unknown", moved.read.unknown, moved.written.unknown);
  return all;
}

class JsonReport {
 public:
  JsonReport(const Report& report, double min_share)
      : report_(report), profile_(report.profile), min_share_(min_share) {}

  Json document() const {
    Json all{{"schema", json_schema}};
    all["job"] = job_json(profile_.job);
    all["runs"] = runs_json(profile_.job);
    all["headline"] =
        report_.job_sentence + (report_.why.empty() ? " " : " " + report_.why + " ") + report_.time_sentence;
    all["cause"] = report_.diagnosis ? cause_json(*report_.diagnosis) : Json();
    all["findings"] = findings_json(report_);
    all["coverage"] = coverage_json(profile_);
    all["cost"] = {{"collector_cpu_seconds", to_seconds(profile_.cost.collector_cpu_us)},
                   {"collector_peak_rss_bytes", profile_.cost.collector_peak_rss_bytes},
                   {"recording_bytes", profile_.cost.recording_bytes}};
    all["totals"] = {{"rank_seconds", to_seconds(profile_.rank_time_us())},
                     {"cpu_seconds", to_seconds(profile_.cpu_us)},
                     {"idle_seconds", to_seconds(profile_.idle_us)}};
    const Allocation& given = profile_.allocation;
    all["allocation"] = {{"cpus", given.cpus},
                         {"unused_cpus", given.unused_cpus},
                         {"unused_nodes", given.unused_nodes},
                         {"core_seconds", to_seconds(given.core_us)}};
    for (const CorePart part : core_parts)
      all["account"][std::string(words_for(part).key)] = to_seconds(report_.account[part]);
    const std::optional<double> efficiency = report_.account.efficiency();
    all["efficiency"]["total"] = efficiency ? Json(*efficiency) : Json();
    const std::optional<ParallelEfficiency>& parallel = report_.parallel_efficiency;
    all["efficiency"]["load_balance"] = parallel ? Json(parallel->load_balance) : Json();
    all["efficiency"]["communication"] = parallel ? Json(parallel->communication) : Json();
    all["mpi_calls"] = mpi_calls_json(profile_);
    all["files"] = files_json(profile_);
    all["next_step"] = report_.next_step;
    all["programs"] = programs_json(profile_);
    all["totals"]["script_cpu_seconds"] = to_seconds(profile_.launchers.times.running_us);
    all["task_groups"] = task_groups_json(report_.task_groups);
    Json& tasks = all["array_tasks"] = Json::array();
    for (const JobOutline& task : profile_.array_tasks) tasks.push_back(job_json(task));
    for (size_t i = 0; i < activity_count; ++i)
      all["time"][activity_key(i)] = spread(profile_.activity_us[i]);
    all["functions"] = functions();
    all["blocking"] = places(profile_.blocking_places);
    all["idle"] = places(profile_.idle_places);
    add_calls(all["call_tree"] = Json::array(), profile_.nodes[root_node], Json(), 0);
    all["gpu"] = gpu_json(profile_);
    all["ranks"] = ranks();
    return all;
  }

 private:
  static std::string activity_key(size_t index) {
    return std::string(words_for(static_cast<Activity>(index)).key);
  }
  bool shown(uint64_t time_us) const { return time_us > 0 && profile_.share(time_us) >= min_share_; }

  Json spread(const Spread& time_us) const {
    return {{"seconds", to_seconds(time_us.total)},
            {"share", profile_.share(time_us.total)},
            {"min", to_seconds(time_us.min)},
            {"mean", time_us.mean / 1e6},
            {"max", to_seconds(time_us.max)},
            {"max_rank", time_us.max_rank == no_rank ? Json() : Json(time_us.max_rank)}};
  }

  Json frame(uint32_t location) const {
    Json object = frame_json(profile_.names, location);
    object["inlined"] = profile_.names.locations[location].inlined;
    return object;
  }

  Json functions() const {
    Json list = Json::array();
    for (const HotFunction& function : profile_.functions) {
      if (!shown(function.total_us.total)) continue;
      Json object = frame(function.location);
      object["self"] = spread(function.self_us);
      object["total"] = spread(function.total_us);
      list.push_back(std::move(object));
    }
    return list;
  }

  Json places(const std::vector<BlockingPlace>& all) const {
    Json list = Json::array();
    for (const BlockingPlace& place : all) {
      if (!shown(place.time_us)) break;
      Json object = frame(place.location);
      object["blocked_in"] = place.wait.name;
      object["channel"] =
          place.wait.channel == Channel::file ? Json() : Json(channel_name(place.wait.channel));
      object["seconds"] = to_seconds(place.time_us);
      list.push_back(std::move(object));
    }
    return list;
  }

  /// A flat list, because a tree of a thousand levels is beyond many JSON parsers.
  void add_calls(Json& list, const CallNode& parent, const Json& parent_index, size_t depth) const {
    for (const uint32_t id : parent.children) {
      const CallNode& node = profile_.nodes[id];
      if (!shown(node.total_us.total)) break;
      Json object = frame(node.location);
      object["parent"] = parent_index;
      object["depth"] = depth;
      object["call_site"] =
          node.call_site == no_location ? Json() : frame_json(profile_.names, node.call_site);
      object["activity"] = words_for(node.activity).key;
      object["self_seconds"] = to_seconds(node.self_cpu_us + node.self_other_us);
      object["total"] = spread(node.total_us);
      list.push_back(std::move(object));
      add_calls(list, node, Json(list.size() - 1), depth + 1);
    }
  }

  Json ranks() const {
    Json list = Json::array();
    for (const RankProfile& rank : profile_.ranks) {
      Json object = Json::object();
      object["job"] = rank.job;
      object["step"] = rank.step;
      object["rank"] = rank.rank;
      object["node"] = rank.node;
      object["cpus"] = format_ranges(rank.cpus);
      add_ending(object, rank.ending.value_or(Ending{Ending::State::unfinished}));
      object["processes"] = rank.process_count;
      object["threads"] = rank.thread_count;
      object["peak_rss_bytes"] = rank.peak_rss_bytes;
      object["node_peak_bytes"] = rank.node_peak_bytes == 0 ? Json() : Json(rank.node_peak_bytes);
      object["read_bytes"] = rank.read_bytes();
      object["written_bytes"] = rank.written_bytes();
      object["other_bytes"] = other_bytes_json(rank.moved);
      object["thread_seconds"] = to_seconds(rank.times.wall_us());
      object["cpu_seconds"] = to_seconds(rank.times.running_us);
      object["idle_seconds"] = to_seconds(rank.idle_us);
      Json& seconds = object["seconds"];
      for (size_t i = 0; i < activity_count; ++i) seconds[activity_key(i)] = to_seconds(rank.activity_us[i]);
      list.push_back(std::move(object));
    }
    return list;
  }

  const Report& report_;
  const Profile& profile_;
  double min_share_;
};

}  // namespace

Json programs_json(const Profile& profile) {
  Json list = Json::array();
  for (const ProgramUse& program : profile.programs) {
    list.push_back({{"name", program.name},
                    {"runs", program.runs},
                    {"failures", program.failures},
                    {"cpu_seconds", to_seconds(program.cpu_us)},
                    {"peak_rss_bytes", program.peak_rss_bytes == 0 ? Json() : Json(program.peak_rss_bytes)},
                    {"read_bytes", program.read_bytes},
                    {"written_bytes", program.written_bytes}});
  }
  return list;
}

Json mpi_calls_json(const Profile& profile) {
  Json list = Json::array();
  for (const MpiCallSite& site : profile.mpi.call_sites) {
    const bool has_size = mpi_function(site.function).has_size();
    list.push_back(
        {{"call", mpi_name(site.function)},
         {"place", site.location == no_location ? Json() : frame_json(profile.names, site.location)},
         {"count", site.count},
         {"bytes", has_size ? Json(site.bytes) : Json()},
         {"mean_bytes", has_size ? Json(ratio(site.bytes, site.count)) : Json()},
         {"seconds", site.time_us / 1e6},
         {"wait_seconds", site.wait_us / 1e6}});
  }
  return list;
}

Json files_json(const Profile& profile) {
  constexpr size_t most_listed = 100;
  Json list = Json::array();
  for (const FileRow& row : std::span(profile.files).first(std::min(profile.files.size(), most_listed))) {
    const std::optional<uint64_t> request_bytes = row.usual_request_bytes();
    const uint32_t line = calling_line_of(profile, row);
    const FileOperationUse& metadata = row[FileOperation::metadata];
    Json seconds = Json::object();
    for (size_t i = 0; i < file_operation_count; ++i)
      seconds[std::string(file_operation_name(static_cast<FileOperation>(i)))] =
          row.operations[i].time_us / 1e6;
    list.push_back(
        {{"path", or_null(row.path)},
         {"file_system", or_null(row.file_system)},
         {"estimated", true},
         {"seconds", row.time_us() / 1e6},
         {"operation", file_operation_name(row.longest_operation())},
         {"operation_seconds", seconds},
         {"read_bytes", std::llround(row.read_bytes())},
         {"written_bytes", std::llround(row.written_bytes())},
         {"request_bytes", request_bytes ? Json(*request_bytes) : Json()},
         {"missing_share", metadata.checked == 0 ? Json() : Json(ratio(metadata.missing, metadata.checked))},
         {"ranks", format_ranges(row.ranks)},
         {"rank_count", row.ranks.size()},
         {"place", line == no_location ? Json() : frame_json(profile.names, line)}});
  }
  return list;
}

Json findings_json(const Report& report) {
  constexpr double hour_us = 3600e6;
  Json list = Json::array();
  for (const Finding& finding : report.findings) {
    list.push_back(
        {{"id", finding.id},
         {"summary", finding.summary},
         {"evidence", or_null(finding.evidence)},
         {"place",
          finding.location == no_location ? Json() : frame_json(report.profile.names, finding.location)},
         {"cause", or_null(std::string(finding.cause))},
         {"next_step", finding.next_step},
         {"core_hours", finding.stake_us / hour_us},
         {"risk", finding.stake == Stake::risk}});
  }
  return list;
}

std::string report_json(const Report& report, double min_share) {
  return json_text(JsonReport(report, min_share).document());
}

}  // namespace jobwake
