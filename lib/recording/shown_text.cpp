#include "lib/recording/shown_text.hpp"

#include "lib/recording/record_table.hpp"

namespace jobwake {

void make_fit_to_show(Recording& recording) {
  for_each_record_type([&](const auto& type) {
    if (type.checks.fit_to_show) type.checks.fit_to_show(recording);
  });
}

}  // namespace jobwake
