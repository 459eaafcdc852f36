#include "analyzer/admin/prune_choice.hpp"

#include <fmt/format.h>

#include <deque>

#include "analyzer/format/amounts.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

/// What one user holds, in all their directories, as things are marked for removal.
class UserShare {
 public:
  void add(Holdings& holdings) {
    bytes_ += holdings.size_bytes();
    for (HeldCode& code : holdings.code) {
      code_.push_back(&code);
      if (code.removed) bytes_ -= code.file.size_bytes();
      remove_if_spare(code);
    }
    for (HeldJob& job : holdings.jobs) {
      if (!job.running) oldest_first_.emplace_back(&job, &holdings);
    }
    std::ranges::stable_sort(oldest_first_, {}, [](const auto& each) { return each.first->written_unix_us; });
  }

  uint64_t bytes() const { return bytes_; }
  bool can_give() const { return !oldest_first_.empty(); }
  /// Of its oldest job that may go; there must be one.
  uint64_t oldest_unix_us() const { return oldest_first_.front().first->written_unix_us; }

  void give_oldest(const char* limit) {
    const auto [job, holdings] = oldest_first_.front();
    oldest_first_.pop_front();
    job->removed_by = limit;
    bytes_ -= job->size_bytes;
    for (const size_t index : job->needs) {
      --holdings->code[index].needed_by;
      remove_if_spare(holdings->code[index]);
    }
  }

  /// Also what a job that has no recording yet may need.
  void give_unneeded_code() {
    for (HeldCode* code : code_) {
      if (code->needed_by == 0) remove(*code);
    }
  }

 private:
  void remove(HeldCode& code) {
    if (!std::exchange(code.removed, true)) bytes_ -= code.file.size_bytes();
  }

  /// A job copies its binaries before its first checkpoint, so one that was used after the last job that is
  /// known to need it may be a new job's.
  void remove_if_spare(HeldCode& code) {
    const Duration grace = code.file.path.extension() == inventory_extension ? 30 * 24h : 24h;
    const uint64_t used_us = code.file.written_unix_us();
    const bool may_be_of_new_job =
        used_us > code.last_need_unix_us + to_us(1s) && used_us + to_us(grace) >= unix_now_us();
    if (code.needed_by == 0 && !may_be_of_new_job) remove(code);
  }

  std::vector<HeldCode*> code_;
  uint64_t bytes_ = 0;
  std::deque<std::pair<HeldJob*, Holdings*>> oldest_first_;
};

using Shares = std::map<uid_t, UserShare>;

uint64_t total_bytes(const Shares& shares) {
  uint64_t sum = 0;
  for (const auto& [user, share] : shares) sum += share.bytes();
  return sum;
}

void limit_age(UserShare& share, uint64_t max_age_s) {
  const uint64_t now_us = unix_now_us();
  const auto is_too_old = [&](uint64_t written_us) {
    return written_us <= now_us && (now_us - written_us) / 1'000'000 >= max_age_s;
  };
  while (share.can_give() && is_too_old(share.oldest_unix_us())) share.give_oldest("age");
}

void limit_user(UserShare& share, uint64_t max_bytes) {
  if (share.bytes() > max_bytes) share.give_unneeded_code();
  while (share.can_give() && share.bytes() > max_bytes) share.give_oldest("user_size");
}

/// Of those who hold about as much as the `largest`, the one with the oldest job; null if none can give one.
UserShare* next_to_give(const std::vector<UserShare*>& shares, const UserShare& largest) {
  const uint64_t about_as_much = largest.bytes() - largest.bytes() / 20;
  UserShare* next = nullptr;
  for (UserShare* share : shares) {
    if (share->bytes() < about_as_much || !share->can_give()) continue;
    if (!next || share->oldest_unix_us() < next->oldest_unix_us()) next = share;
  }
  return next;
}

/// Anyone can make files that pass for ours, of any size and age. So those who hold the most give first, and
/// what one user cannot give is not taken from the others.
void limit_total(Shares& all, uint64_t max_bytes) {
  std::vector<UserShare*> shares;
  for (auto& [user, share] : all) shares.push_back(&share);
  if (total_bytes(all) > max_bytes) std::ranges::for_each(shares, &UserShare::give_unneeded_code);
  for (uint64_t bytes = total_bytes(all); bytes > max_bytes;) {
    const auto largest = std::ranges::max_element(shares, {}, &UserShare::bytes);
    if (UserShare* next = next_to_give(shares, **largest)) {
      bytes -= next->bytes();
      next->give_oldest("total_size");
      bytes += next->bytes();
    } else {
      bytes -= (*largest)->bytes();
      shares.erase(largest);
    }
  }
}

}  // namespace

void choose_code_to_shed(Holdings& holdings, uint64_t max_bytes) {
  std::vector<HeldCode*> latest_first;
  latest_first.reserve(holdings.code.size());
  for (HeldCode& code : holdings.code) latest_first.push_back(&code);
  std::ranges::sort(latest_first, std::greater(),
                    [](const HeldCode* code) { return code->file.written_unix_us(); });
  uint64_t later_bytes = 0;
  for (HeldCode* code : latest_first) {
    later_bytes += code->file.size_bytes();
    code->removed = later_bytes > max_bytes;
  }
}

std::vector<std::string> choose_removals(std::vector<Holdings>& all, const PruneRequest& request) {
  Shares shares;
  for (Holdings& holdings : all) shares[holdings.user.owner].add(holdings);
  const uint64_t max_user_bytes = request.max_user_bytes.value_or(UINT64_MAX);
  const uint64_t max_bytes = request.max_bytes.value_or(UINT64_MAX);
  for (auto& [user, share] : shares) {
    if (request.max_age_s) limit_age(share, *request.max_age_s);
    limit_user(share, max_user_bytes);
  }
  limit_total(shares, max_bytes);

  std::vector<std::string> notes;
  const auto note_excess = [&](const std::string& who, uint64_t bytes) {
    notes.push_back(fmt::format("{} stays at {}, which running jobs may need", who,
                                bytes_text(static_cast<double>(bytes))));
  };
  for (const auto& [user, share] : shares) {
    if (share.bytes() > max_user_bytes) note_excess(user_name(user), share.bytes());
  }
  if (total_bytes(shares) > max_bytes) note_excess("the store", total_bytes(shares));
  return notes;
}

}  // namespace jobwake
