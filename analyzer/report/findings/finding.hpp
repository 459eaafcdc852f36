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
  double stake_us = 0;  ///< The core time that it has cost, or puts at risk.
  std::string node;     ///< If it blames one.
};

/// What a finding's core time means.
enum class Stake : uint8_t {
  loss,
  loss_unless_hung,  ///< Ranks that wait for ever look the same, and its advice would not help them.
  risk,              ///< It is lost only if the job fails by this.
  none               ///< The finding is about the profile, and no fault of the job.
};

struct Finding : Observation {
  std::string_view id;  ///< For scripts. Decisions go by `stake`.
  Stake stake = Stake::loss;
};

}  // namespace jobwake
