#include "analyzer/account/costs/time_limit.hpp"

#include "analyzer/account/ending/inquiry.hpp"

namespace jobwake {

void learn_time_limit(std::span<const Evidence> evidence, Profile& profile) {
  Request& request = profile.request;
  if (request.time_limit_s || !request.is_whole || !profile.job.fate.is_untroubled()) return;
  std::optional<Inquiry> inquiry;
  uint64_t limit_s = UINT64_MAX;
  for (const Evidence& each : evidence) {
    const std::optional<std::string> name = slurms_name_of(each.run);
    if (!name) return;
    if (!each.account && !inquiry) inquiry.emplace(std::vector{leading_id(*name)});
    const std::optional<SlurmAccount> account = each.account ? each.account : inquiry->account_of(each.run);
    // The mail of a job's end is written while Slurm still cleans up.
    if (!account || (account->state != JobState::completed && account->state != JobState::completing)) return;
    limit_s = std::min(limit_s, account->time_limit_s);
    request.needed_time_s =
        std::max(request.needed_time_s, elapsed(account->started_unix_s, account->ended_unix_s));
  }
  request.time_limit_s = limit_s;
}

}  // namespace jobwake
