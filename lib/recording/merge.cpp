#include "lib/recording/merge.hpp"

#include "lib/recording/record_table.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {

void append_part(Recording& whole, Recording part) {
  for_each_record_type([&](const auto& type) {
    if (type.checks.is_sound && !type.checks.is_sound(part)) fail("a table's columns do not fit together");
  });
  for_each_record_type([&](const auto& type) { type.append(whole, part); });
}

void settle(Recording& whole) {
  for_each_record_type([&](const auto& type) {
    type.combine(whole);
    if (type.checks.repair) type.checks.repair(whole);
  });
}

}  // namespace jobwake
