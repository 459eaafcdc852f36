// What the commands say of a job: what ran, where its time went, and what is missing.
#pragma once

#include <string>

#include "analyzer/account/profile.hpp"

namespace jobwake {

/// JOB, or JOB.STEP if the profile is of one step of a Slurm job.
std::string job_title(const JobOutline& job);
/// A sentence to end the first line with; empty for the caller's own job.
std::string owner_words(const JobOutline& job);

/// Likewise; empty unless the job has been requeued.
std::string runs_words(const JobOutline& job);

/// What ran, and how it ended.
std::string job_sentence(const Profile& profile);
std::vector<Activity> longest_activities(const Profile& profile);
/// Some function has enough of the time to be named.
bool has_hot_function(const Profile& profile);

/// The program with the most CPU time, if the samples have missed most of that; as with many short commands.
const ProgramUse* unsampled_program(const Profile& profile);
/// That one, or the busiest of a workflow whose hottest function has no name.
const ProgramUse* program_instead_of_function(const Profile& profile);

/// Where the core time went, by the account.
std::string account_sentence(const Profile& profile);

/// Where the time went.
std::string time_sentence(const Profile& profile);

std::string gap_sentence(const Gap& gap);
/// What a report rests on, and what it lacks.
std::vector<std::string> coverage_sentences(const Profile& profile);

}  // namespace jobwake
