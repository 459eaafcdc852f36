// A profile in the formats of other tools. docs/exports.md describes each.
#pragma once

#include <functional>

#include "analyzer/account/profile.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

/// `wall` is all the time of all threads, the idle ones too.
enum class Metric { wall, cpu };

void write_folded(const Profile& profile, Metric metric, const TextSink& sink);

// These need the ranks' `spot_times`.
void write_pprof(const Profile& profile, Metric metric, const TextSink& sink);
void write_csv(const Profile& profile, Metric metric, const TextSink& sink);

/// Chrome's trace events, which Perfetto reads. Needs the ranks' courses.
void write_trace(const Profile& profile, Metric metric, const TextSink& sink);

/// Calls `visit` with each rank, each of its spots, and its time there. The launchers come last, as
/// `no_rank`.
void for_each_spot(const Profile& profile, Metric metric,
                   const std::function<void(const RankProfile&, uint32_t spot, uint64_t time_us)>& visit);

}  // namespace jobwake
