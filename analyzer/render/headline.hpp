// The sentences that open a report, and that srun prints when a step ends.
#pragma once

#include <string>

#include "analyzer/profile/profile.hpp"

namespace jobwake {

/// JOB, or JOB.STEP if the profile is of one step of a Slurm job.
std::string job_title(const JobOutline& job);
/// A sentence to end the first line with; empty for the caller's own job.
std::string owner_words(const JobOutline& job);

/// What ran, and how it ended.
std::string job_sentence(const Profile& profile);
/// Where the time went.
std::string time_sentence(const Profile& profile);
std::string next_step_sentence(const Profile& profile);
std::string gap_sentence(const Gap& gap);
/// What a report rests on, and what it lacks.
std::vector<std::string> coverage_sentences(const Profile& profile);

/// A few lines for standard error, the last with a command that takes `operands`. `verdict` is that of a step
/// that failed. None if nothing was recorded and the user has been told why.
std::string summary_text(const Profile& profile, const std::vector<std::string>& verdict,
                         const std::string& operands);

}  // namespace jobwake
