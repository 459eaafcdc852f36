// What the circumstances of a failure mean for its cause.
#pragma once

#include <optional>
#include <span>

#include "lib/causes/cause.hpp"

namespace jobwake {

/// If one of them is a cause by itself.
std::optional<Cause> cause_in(std::span<const Circumstance> circumstances);

/// Adds what they tell of a cause that a message has given.
void refine(Cause& cause, std::span<const Circumstance> circumstances);

}  // namespace jobwake
