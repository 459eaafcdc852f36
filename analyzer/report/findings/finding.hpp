// Something that a reader should change about a job, or must know of its profile.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "analyzer/symbols/names.hpp"

namespace jobwake {

/// What a check has seen.
struct Observation {
  std::string summary;
  std::string next_step;
  std::string evidence;
  uint32_t location = no_location;
  /// The core time that it has cost. Of a risk, until the findings are in order, what it could cost.
  double stake_us = 0;
  std::string node;        ///< If it blames one.
  std::string_view cause;  ///< For scripts, if it can say more than its id.
  uint32_t call = 0;  ///< The node of the call tree, where `location` is on several paths and one is meant.
};

/// What a finding's core time means.
enum class Stake : uint8_t {
  loss,
  risk,     ///< The job may fail by this, or its results be wrong. It has cost no time.
  request,  ///< The job asked for more than it needed, which keeps it longer in the queue.
  none      ///< The finding is about the profile, and no fault of the job.
};

/// A smaller one would be printed as 0.0.
constexpr double least_shown_stake_us = 50'000;

struct Finding : Observation {
  std::string_view id;  ///< For scripts. Decisions go by `stake`.
  Stake stake = Stake::loss;
};

}  // namespace jobwake
