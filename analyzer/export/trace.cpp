// Each rank is a process of the trace, with the path that dominated each bucket as nested slices, and
// counters.

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analyzer/account/own_code.hpp"
#include "analyzer/account/wording.hpp"
#include "analyzer/export/formats.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/symbols/names.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

std::string json_string(const std::string& text) { return nlohmann::json(printable(text)).dump(); }

class RankTrace {
 public:
  RankTrace(const Profile& profile, Metric metric, const RankProfile& rank, const TextSink& sink)
      : profile_(profile), metric_(metric), rank_(rank), sink_(sink), id_(&rank - profile.ranks.data() + 1) {}

  void write() {
    const std::string step =
        profile_.job.steps.size() > 1 ? fmt::format("{}.{} ", rank_.job, rank_.step) : "";
    event('M', 0, R"("process_name")",
          fmt::format(R"("name":{})",
                      json_string(fmt::format("{}rank {} on {}", step, rank_.rank, rank_.node))));
    event('M', 0, R"("process_sort_index")", fmt::format(R"("sort_index":{})", id_));
    event('M', 0, R"("thread_name")", R"("name":"leading call path")");
    const Course& course = rank_.course;
    uint64_t time_us =
        course.started_unix_us - std::min(course.started_unix_us, profile_.job.started_unix_us);
    for (const Course::Bucket& bucket : course.buckets.unpacked()) {
      move_to(nodes_of(bucket), time_us);
      count(bucket, time_us);
      time_us += course.bucket_us;
    }
    move_to({}, time_us);
    count({}, time_us);
  }

 private:
  void event(char phase, uint64_t time_us, const std::string& name, const std::string& arguments) const {
    sink_(fmt::format(",\n{{\"ph\":\"{}\",\"pid\":{},\"tid\":{},\"ts\":{},\"name\":{},\"args\":{{{}}}}}",
                      phase, id_, id_, time_us, name, arguments));
  }

  /// Outermost first, down to a call of MPI or CUDA.
  std::vector<uint32_t> nodes_of(const Course::Bucket& bucket) const {
    std::vector<uint32_t> nodes;
    const Spot& spot = profile_.spots[bucket.spot];
    if (bucket.spot == root_spot || (metric_ == Metric::cpu && profile_.function_at(spot.location).wait))
      return nodes;
    for (uint32_t id = spot.node; id != root_node; id = profile_.nodes[id].parent) {
      if (!is_opaque(profile_.nodes[profile_.nodes[id].parent].activity)) nodes.push_back(id);
    }
    while (nodes.size() > 1 && is_startup(profile_, profile_.nodes[nodes.back()])) nodes.pop_back();
    std::ranges::reverse(nodes);
    return nodes;
  }

  void move_to(const std::vector<uint32_t>& nodes, uint64_t time_us) {
    const auto name_of = [&](uint32_t id) {
      return json_string(short_function_name(profile_.function_at(profile_.nodes[id].location).name));
    };
    const auto shared = static_cast<size_t>(
        std::mismatch(open_.begin(), open_.end(), nodes.begin(), nodes.end()).first - open_.begin());
    for (; open_.size() > shared; open_.pop_back()) event('E', time_us, name_of(open_.back()), "");
    while (open_.size() < nodes.size()) {
      const uint32_t id = open_.emplace_back(nodes[open_.size()]);
      const std::string line = line_text(profile_.names, profile_.nodes[id].call_site);
      event('B', time_us, name_of(id), line.empty() ? "" : R"("called at":)" + json_string(line));
    }
  }

  void count(const Course::Bucket& bucket, uint64_t time_us) const {
    std::string threads;
    for (size_t i = 0; i < activity_count; ++i) {
      const auto activity = static_cast<Activity>(i);
      const bool off_cpu = activity == Activity::other_blocking || activity == Activity::cpu_wait ||
                           activity == Activity::unobserved;
      if (rank_.activity_us[i] == 0 || (metric_ == Metric::cpu && off_cpu)) continue;
      threads += fmt::format("{}\"{}\":{:.2f}", threads.empty() ? "" : ",", words_for(activity).key,
                             ratio(uint64_t{bucket.activity_ms[i]} * 1000, rank_.course.bucket_us));
    }
    event('C', time_us, R"("threads in")", threads);
    if (bucket.rss_bytes > 0)
      event('C', time_us, R"("memory")", fmt::format(R"("MiB":{})", bucket.rss_bytes >> 20));
  }

  const Profile& profile_;
  Metric metric_;
  const RankProfile& rank_;
  const TextSink& sink_;
  ptrdiff_t id_;
  std::vector<uint32_t> open_;
};

}  // namespace

void write_trace(const Profile& profile, Metric metric, const TextSink& sink) {
  sink(fmt::format(
      R"({{"traceEvents":[{{"ph":"M","pid":0,"tid":0,"ts":0,"name":"process_name","args":{{"name":{}}}}})",
      json_string(fmt::format("job {} ({})", profile.job.job, profile.job.name))));
  for (const RankProfile& rank : profile.ranks) RankTrace(profile, metric, rank, sink).write();
  sink("]}\n");
}

}  // namespace jobwake
