// The checks that the table of record types names. `Checks` in record_type.hpp says when each kind runs.
#pragma once

#include "lib/recording/recording.hpp"

namespace jobwake {

bool are_sites_sound(const Recording& part);
bool are_paths_sound(const Recording& part);
bool are_weights_sound(const Recording& part);
bool are_timelines_sound(const Recording& part);

// None of these depends on another having run.
void repair_failures(Recording& whole);
void repair_threads(Recording& whole);
void repair_sites(Recording& whole);
void repair_paths(Recording& whole);
void repair_weights(Recording& whole);
void repair_gpu_work(Recording& whole);
void repair_message_queues(Recording& whole);
void repair_user_threads(Recording& whole);
void repair_mpi_processes(Recording& whole);
void repair_file_uses(Recording& whole);
void repair_lock_waits(Recording& whole);
void repair_fresh_pages(Recording& whole);
void repair_trend(Recording& whole);
void repair_sightings(Recording& whole);
void repair_timelines(Recording& whole);

void fit_step(Recording& whole);
void fit_problems(Recording& whole);
void fit_failures(Recording& whole);
void fit_output(Recording& whole);
void fit_processes(Recording& whole);
void fit_threads(Recording& whole);
void fit_modules(Recording& whole);
void fit_symbols(Recording& whole);
void fit_gpu_modules(Recording& whole);
void fit_gpu_names(Recording& whole);
void fit_mpi_processes(Recording& whole);
void fit_file_uses(Recording& whole);
void fit_lock_waits(Recording& whole);

}  // namespace jobwake
