#include "analyzer/jobs/true_owner.hpp"

#include <fmt/format.h>

#include "lib/slurm/account.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

std::optional<uid_t> owner_by_slurm(const std::string& job) {
  constexpr Duration patience = 3s;
  if (job.starts_with("run-")) return std::nullopt;
  SlurmAnswer answer = ask_squeue({job}, Clock::now() + patience);
  if (!answer.of(job)) answer = ask_sacct({job}, Clock::now() + patience);
  const SlurmAccount* account = answer.of(job);
  return account ? std::optional(account->user) : std::nullopt;
}

}  // namespace

MeantRun choose_by_owner(const std::string& job, const std::vector<Run>& runs) {
  std::map<uid_t, size_t> latest_by_owner;
  for (size_t index = 0; index < runs.size(); ++index)
    latest_by_owner[runs[index].files.front().owner] = index;
  const size_t latest = runs.size() - 1;
  const bool of_one_user = latest_by_owner.size() == 1;
  if (of_one_user && latest_by_owner.contains(::geteuid())) return {latest};

  const std::optional<uid_t> owner = owner_by_slurm(job);
  const bool owner_has_one = owner && latest_by_owner.contains(*owner);
  if (of_one_user && (!owner || owner_has_one)) return {latest};

  std::vector<std::string> holders;
  holders.reserve(latest_by_owner.size());
  for (const auto& [user, index] : latest_by_owner)
    holders.push_back(fmt::format("{} (--run {})", user_name(user), index + 1));
  const std::string slurms_word =
      owner ? fmt::format("Slurm has it as {}'s", user_name(*owner)) : "Slurm cannot say whose it is";
  if (of_one_user) {
    return {latest, fmt::format("{} has recorded this as job {}, but {}, who has no recording of it",
                                user_name(runs.back().files.front().owner), job, slurms_word)};
  }
  return {owner_has_one ? latest_by_owner.at(*owner) : latest,
          fmt::format("several users have recorded a job {}: {}; {}", job, join(holders, ", "), slurms_word)};
}

}  // namespace jobwake
