#include "analyzer/format/json.hpp"
#include "analyzer/nightly/print/night_formats.hpp"
#include "analyzer/nightly/print/night_words.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

Json with_usage(Json object, const Usage& usage, bool has_waste = true) {
  object["core_hours"] = usage.cores;
  if (!has_waste) return object;
  object["mpi_core_hours"] = usage.mpi();
  object["idle_core_hours"] = usage.idle();
  object["hung_core_hours"] = usage.hang();
  object["wasted_core_hours"] = usage.wasted();
  for (const CorePart part : core_parts)
    object["account"][std::string(words_for(part).key)] = usage.account[part];
  const std::optional<double> efficiency = usage.account.efficiency();
  object["efficiency"]["total"] = efficiency ? Json(*efficiency) : Json();
  object["gpu_hours"] = usage.gpus;
  object["idle_gpu_hours"] = usage.idle_gpus;
  return object;
}

Json with_counts(Json object, const JobSet& set) {
  object["jobs"] = set.jobs.size();
  object["users"] = set.users.size();
  return object;
}

Json with_members(Json object, const JobSet& set) {
  object = with_counts(std::move(object), set);
  object["job_ids"] = set.job_ids();
  object["user_names"] = set.user_names();
  return object;
}

Json list_of(const auto& items, const auto& json_of) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(json_of(item));
  return list;
}

Json concern_json(const Concern& concern) {
  return with_members({{"kind", concern.id},
                       {"subject", concern.subject},
                       {"trend", trend_name(concern.trend)},
                       {"summary", concern.summary},
                       {"next_step", concern.next_step},
                       {"owners", concern.owners()},
                       {"core_hours", concern.lost_hours},
                       {"usual_core_hours", concern.usual_hours}},
                      concern.of);
}

Json night_coverage_json(const NightCoverage& coverage) {
  const auto booked = [&](auto member) {
    return coverage.booked ? Json((*coverage.booked).*member) : Json();
  };
  using Booked = NightCoverage::Booked;
  return {
      {"cluster_jobs", booked(&Booked::jobs)},
      {"profiled_jobs", booked(&Booked::profiled_jobs)},
      {"cluster_core_hours", booked(&Booked::core_hours)},
      {"profiled_core_hours", booked(&Booked::profiled_core_hours)},
      {"running_jobs", coverage.running_jobs},
      {"lost",
       list_of(coverage.losses,
               [](const Loss& loss) {
                 return Json{{"reason", loss.reason}, {"job_ids", loss.jobs}, {"nodes", or_null(loss.nodes)}};
               })},
      {"skipped", list_of(coverage.skipped,
                          [](const Skipped& each) {
                            return Json{{"user", user_name(each.owner)}, {"reason", each.reason}};
                          })},
      {"notes", coverage.notes}};
}

}  // namespace

std::string night_json(const Night& night) {
  Json all{{"schema", json_schema},
           {"since", night.span.since},
           {"until", night.span.until},
           {"user", night.only_user ? Json(user_name(*night.only_user)) : Json()},
           {"headline", join(night_headline(night), " ")}};
  all["totals"] = with_usage(with_counts({}, night.totals.of), night.totals.usage);
  all["totals"]["failed_jobs"] = night.failed_jobs();
  const std::optional<double> explained = night.explained_share();
  all["totals"]["explained_share"] = explained ? Json(*explained) : Json();
  all["concerns"] = list_of(night.concerns, concern_json);
  all["suspect_nodes"] = list_of(night.suspects, [](const SuspectNode& each) {
    return with_members({{"node", each.node}, {"jobs_on_node", each.jobs_on_it}, {"symptoms", each.symptoms}},
                        each.blamed_by);
  });
  all["failures"] = list_of(night.failures, [](const FailureGroup& each) {
    return with_members({{"signature", each.signature},
                         {"verdict", verdict_name(each.verdict)},
                         {"cause_kind", or_null(each.cause_kind)},
                         {"hidden_jobs", each.hidden},
                         {"nodes", or_null(each.nodes)},
                         {"core_hours", each.core_hours}},
                        each.of);
  });
  for (const Breakdown& breakdown : night.breakdowns) {
    all["by_" + breakdown.by] = list_of(breakdown.rows, [&](const UsageRow& row) {
      Json object{{"name", or_null(row.name)}};
      if (breakdown.names_modules) object["module"] = row.detail;
      return with_usage(with_counts(std::move(object), row.of), row.usage, breakdown.has_waste);
    });
  }
  all["census"] = list_of(night.census, [](const UsageRow& row) {
    return with_usage(
        with_counts({{"kind", row.detail}, {"name", row.name}, {"user_names", row.of.user_names()}}, row.of),
        row.usage, false);
  });
  all["days"] = list_of(night.days, [](const DayUsage& day) {
    return with_usage({{"since", day.span.since}, {"jobs", day.jobs}}, day.usage);
  });
  all["coverage"] = night_coverage_json(night.coverage);
  all["on_hang"] = {{"cancelled", with_members(Json::object(), night.cancelled_for_hang)},
                    {"spared_in_trial", with_members(Json::object(), night.spared_in_trial)}};
  return json_text(all);
}

}  // namespace jobwake
