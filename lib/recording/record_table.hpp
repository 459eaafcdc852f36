// The one table of record types. The writer, the reader and the merging of parts know the types only from it.
#pragma once

#include <tuple>

#include "lib/recording/merge_rules.hpp"
#include "lib/recording/record_checks.hpp"
#include "lib/recording/record_type.hpp"

namespace jobwake {

/// In the order of a file, the most valuable first. A tag is a protobuf field number, and is never used again
/// for another type.
inline constexpr std::tuple record_table{
    RecordType(1, &Recording::step, Section::head, Latest(), {.fit_to_show = fit_step}),
    RecordType(2, &Recording::progress, Section::head, Latest(), no_checks),
    RecordType(3, &Recording::tasks, Section::head, LatestBy<&Task::id>(), no_checks),
    RecordType(4, &Recording::exits, Section::head, LatestBy<&TaskExit::task>(), no_checks),
    RecordType(5, &Recording::problems, Section::head, LatestBy<&Problem::text>(),
               {.fit_to_show = fit_problems}),
    RecordType(16, &Recording::holds, Section::head, LatestBy<&Hold::rank>(), no_checks),
    RecordType(17, &Recording::failures, Section::head, LatestBy<&Failure::process>(),
               {.repair = repair_failures, .fit_to_show = fit_failures}),
    RecordType(18, &Recording::slurm_state, Section::head, Latest(), no_checks),
    RecordType(26, &Recording::output, Section::head, Latest(), {.fit_to_show = fit_output}),
    RecordType(27, &Recording::singletons, Section::head, LatestBy<&Singleton::rank>(), no_checks),
    RecordType(6, &Recording::processes, Section::threads, LatestBy<&Process::id>(),
               {.fit_to_show = fit_processes}),
    RecordType(7, &Recording::threads, Section::threads, LatestBy<&Thread::id>(),
               {.repair = repair_threads, .fit_to_show = fit_threads}),
    RecordType(8, &Recording::modules, Section::modules, LatestBy<&Module::id>(),
               {.fit_to_show = fit_modules}),
    RecordType(9, &Recording::sites, Section::sites, ByRow(),
               {.is_sound = are_sites_sound, .repair = repair_sites}),
    RecordType(10, &Recording::paths, Section::paths, ByRow(),
               {.is_sound = are_paths_sound, .repair = repair_paths}),
    RecordType(11, &Recording::weights, Section::weights, FoldedBy<&ThreadWeights::thread, fold_weights>(),
               {.is_sound = are_weights_sound, .repair = repair_weights}),
    RecordType(12, &Recording::symbols, Section::symbols, LatestBy<&Symbol::module, &Symbol::start>(),
               {.fit_to_show = fit_symbols}),
    RecordType(19, &Recording::gpu_modules, Section::gpus, LatestBy<&GpuModule::id>(),
               {.fit_to_show = fit_gpu_modules}),
    RecordType(20, &Recording::gpus, Section::gpus, LatestBy<&GpuDevice::index>(), no_checks),
    RecordType(21, &Recording::traced_cubins, Section::gpus, LatestBy<&KeptCubin::id>(), no_checks),
    RecordType(22, &Recording::gpu_names, Section::gpus, LatestBy<&GpuName::id>(),
               {.fit_to_show = fit_gpu_names}),
    RecordType(23, &Recording::gpu_work, Section::gpus, LatestBy<&GpuWork::id>(),
               {.repair = repair_gpu_work}),
    RecordType(24, &Recording::message_queues, Section::runtimes, LatestBy<&MessageQueues::process>(),
               {.repair = repair_message_queues}),
    RecordType(25, &Recording::user_threads, Section::runtimes, LatestBy<&UserThreads::process>(),
               {.repair = repair_user_threads}),
    RecordType(28, &Recording::mpi_processes, Section::runtimes, LatestBy<&MpiProcess::process>(),
               {.repair = repair_mpi_processes, .fit_to_show = fit_mpi_processes}),
    RecordType(29, &Recording::file_uses, Section::runtimes, LatestBy<&FileUse::id>(),
               {.repair = repair_file_uses, .fit_to_show = fit_file_uses}),
    RecordType(30, &Recording::lock_waits, Section::runtimes, LatestBy<&LockWait::path>(),
               {.repair = repair_lock_waits, .fit_to_show = fit_lock_waits}),
    RecordType(31, &Recording::fresh_pages, Section::runtimes, LatestBy<&FreshPages::rank>(),
               {.repair = repair_fresh_pages}),
    RecordType(32, &Recording::pressure, Section::runtimes, Latest(), no_checks),
    RecordType(33, &Recording::trend, Section::histories, Latest(), {.repair = repair_trend}),
    RecordType(13, &Recording::sightings, Section::histories,
               LatestBy<&Sighting::thread, &Sighting::serial>(), {.repair = repair_sightings}),
    RecordType(14, &Recording::timelines, Section::histories, FoldedBy<&Timeline::rank, fold_timeline>(),
               {.is_sound = are_timelines_sound, .repair = repair_timelines}),
    RecordType(15, &Recording::sealed, Section::seal, OfLastPart(), no_checks),
};

static_assert(covers_recording(record_table),
              "each member of Recording needs one row in record_table, with a tag of its own");

constexpr void for_each_record_type(auto&& visit) {
  std::apply([&](const auto&... types) { (visit(types), ...); }, record_table);
}

constexpr uint32_t tag_of(auto member) {
  uint32_t tag = 0;
  for_each_record_type([&](const auto& type) {
    if (type.is_for(member)) tag = type.tag;
  });
  return tag;
}

void Recording::fields(auto& self, auto&& field) {
  for_each_record_type([&](const auto& type) { field(type.tag, self.*type.member); });
}

}  // namespace jobwake
