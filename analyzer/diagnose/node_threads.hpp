// One node's processes and threads, as they were at the moment that is diagnosed.
#pragma once

#include <map>

#include "analyzer/diagnose/positions.hpp"

namespace jobwake {

struct Member {
  const Process* process = nullptr;
  std::vector<const Thread*> threads;
  uint64_t end_us = 0;
  uint64_t cpu_us = 0;
  bool ended = true;
};
using Members = std::vector<const Member*>;

inline uint64_t end_of(const Thread& thread) { return thread.started_us + thread.times.wall_us(); }
/// The latest time at which one of these was known to be as it had been.
uint64_t last_sight_of(const std::vector<const Thread*>& threads);

class NodeThreads {
 public:
  NodeThreads(const Recording& recording, const PositionQuery& query, StackTable& stacks);

  const Recording& recording() const { return recording_; }
  StackTable& stacks() const { return stacks_; }
  uint64_t moment_us() const { return moment_us_; }
  /// See `Moment`.
  uint64_t earliest_us() const { return earliest_us_; }

  /// By process.
  const std::map<uint32_t, Member>& members() const { return members_; }
  const Member& member_of(const Thread& thread) const { return members_.at(thread.process); }
  const Member* parent_of(const Member& member) const;
  /// A process descends from itself.
  bool descends_from(const Member& member, const Member& ancestor) const;

  /// It had not ended before the moment.
  bool lived(const Member& member) const { return !member.ended || member.end_us >= earliest_us_; }
  bool is_there(const Member& member) const {
    return lived(member) && member.threads.front()->started_us <= moment_us_;
  }
  bool is_there(const Thread& thread) const;
  /// Null unless it is there.
  const Thread* thread(uint32_t id) const;
  const Thread* main_thread_of(const Member& member) const;

  Standing standing_of(const Thread& thread) const;
  const Stack& stack_of(const Thread& thread) const {
    return stacks_[stacks_.sampled(standing_of(thread).path)];
  }
  ThreadPosition position_of(const Thread& thread) const;

 private:
  uint64_t find_earliest_disturbance() const;

  const Recording& recording_;
  const PositionQuery& query_;
  StackTable& stacks_;
  uint64_t moment_us_;
  uint64_t earliest_us_ = 0;
  std::map<uint32_t, Member> members_;
};

/// It is not the first of its process, and only serves the program's threads.
bool is_service_thread(bool is_main, const Stack& stack);

}  // namespace jobwake
