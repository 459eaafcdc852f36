// Chooses the step of a job that a diagnosis is about.
#pragma once

#include "analyzer/diagnose/common_clock.hpp"
#include "analyzer/jobs/outline.hpp"

namespace jobwake {

struct Subject {
  const StepOutline* step = nullptr;
  /// The step's, and the script's too if an mpirun there has ranks in both.
  Files files;
  bool by_launcher = false;
};

/// The step that still runs; else the one that Slurm ended with the job; else the first that failed; else the
/// script if it failed; else the last.
Subject choose_subject(const Run& run, const JobOutline& job, bool ended_by_slurm);

}  // namespace jobwake
