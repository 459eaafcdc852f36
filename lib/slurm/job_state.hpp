// The state of a job or step. Slurm's words for states are read and written here alone.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace jobwake {

class JobState {
 public:
  enum Code : uint8_t {
    unknown,  ///< No one has said.
    other,    ///< Slurm has named one that no decision depends on.
    pending,
    configuring,
    running,
    suspended,
    stopped,
    signaling,
    resizing,
    completing,
    completed,
    failed,
    out_of_memory,
    cancelled,
    timeout,
    deadline,
    preempted,
    requeued,
    node_fail,
    boot_fail
  };

  JobState(Code code = unknown);

  /// From one word, as a recording has it.
  static JobState named(std::string_view word);
  /// From the columns of squeue or sacct. It is `completing` only if the reason does not tell the state to
  /// come.
  static JobState listed(std::string_view state, std::string_view reason);

  /// From the line with which slurmstepd begins to end a step.
  static JobState announced(std::string_view line);

  /// As in TIMEOUT; empty if unknown.
  const std::string& word() const { return word_; }
  Code code() const { return code_; }
  bool operator==(Code wanted) const { return code_ == wanted; }

  /// The job has not begun to end.
  bool is_active() const;
  /// Its steps may still be there.
  bool is_active_or_completing() const { return is_active() || code_ == completing; }
  /// Slurm ends a job in this state, and not the job itself.
  bool is_imposed() const;

 private:
  Code code_;
  std::string word_;
};

/// As --states takes them.
std::string state_list(std::initializer_list<JobState> states);

}  // namespace jobwake
