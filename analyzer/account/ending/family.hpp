// Finds the process that failed first among those of one task, behind its scripts and wrappers.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/recording/failure_records.hpp"

namespace jobwake {

/// The failures of one task's processes.
using Family = std::vector<const Failure*>;

/// How much a failure tells, from the least.
enum class Weight : uint8_t { unexplained, quoted, stated, crash };
Weight weight_of(const Failure& failure);

/// Whatever started it has reckoned with its failing.
bool is_expected(const Failure& failure);

struct Trace {
  const Failure* first = nullptr;
  const Failure* last = nullptr;  ///< If the task went on after the first, what ended it.
};

/// For a task that has ended with this status, as a shell would give it. Empty if no failure led to that.
Trace trace_failure(const Family& family, uint32_t status);

/// For a task that has ended well: the first failure that its user would want to know of, or null.
const Failure* hidden_failure(const Family& family);

}  // namespace jobwake
