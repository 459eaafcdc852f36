#include "spank_plugin/rank/seccomp.hpp"

#include "spank_plugin/rank/aside.hpp"
#include "spank_plugin/rank/board_name.hpp"
#include "spank_plugin/rank/filter_verdict.hpp"
#include "spank_plugin/rank/guest.hpp"
#include "spank_plugin/rank/proc_lines.hpp"
#include "spank_plugin/rank/process.hpp"
#include "spank_plugin/rank/reports.hpp"
#include "spank_plugin/rank/sampler.hpp"
#include "spank_plugin/rank/signals.hpp"
#include "spank_plugin/rank/voucher.hpp"

namespace jobwake::rank {
namespace {

constexpr size_t filters_width = sizeof board::forbidding_filters - 1;

bool forbids_new_segments;

char* filters_field() { return name_field(board_name(), board::filters_index, filters_width); }

/// 0 without /proc. Before Linux 5.9, that only says whether there is any.
uint64_t count_filters() {
  uint64_t count = 0;
  for_each_line("/proc/self/status", [&](const char* line) {
    if (const char* mode = after(line, "Seccomp:\t")) {
      count = take_number(mode) == 0 ? 0 : 1;
      return count != 0;
    }
    const char* filters = after(line, "Seccomp_filters:\t");
    if (filters) count = take_number(filters);
    return !filters;
  });
  return count;
}

/// Whether the filter lets through the calls that have this need.
bool allows(const sock_fprog& filter, CallNeed need) {
  const FilterVerdict worst_bearable =
      need == CallNeed::vital ? FilterVerdict::allowed : FilterVerdict::refused;
  for (const UsedCall& call : used_calls) {
    if (call.need == need && worst_verdict(filter, call.number) > worst_bearable) return false;
  }
  return true;
}

void withdraw() {
  const bool was_watching = watching();
  post_aside(board::Aside::Reason::seccomp);
  stand_aside();
  if (!was_watching) return;
  if (board::Annex* annex = sampling()) post_mappings_if_sampled(*annex);
  stop_sampling();
  give_signals_back();
}

}  // namespace

bool has_unknown_filter() {
  const char* known = filters_field();
  const bool vouched_for = take_voucher();
  if (!known) return false;
  if (after(known, board::forbidding_filters)) return true;
  return !vouched_for && count_filters() > take_number(known);
}

bool allows_new_segments() { return !forbids_new_segments; }

void prepare_for_filter(const sock_fprog* filter) {
  const board::Board* shared = join_step();
  const bool by_signal = shared && shared->state == board::State::signal;
  const bool fits = shared && filter && allows(*filter, CallNeed::vital) &&
                    allows(*filter, CallNeed::optional) &&
                    (!by_signal || allows(*filter, CallNeed::for_sampling)) &&
                    (!is_guest() || allows(*filter, CallNeed::for_guests));
  if (shared && !fits) withdraw();

  forbids_new_segments |=
      !fits || !allows(*filter, CallNeed::at_start) || !allows(*filter, CallNeed::for_mpi);

  char* field = filters_field();
  if (!field) return;
  const bool fits_later_programs =
      !forbids_new_segments && allows(*filter, CallNeed::for_guests) && !has_unknown_filter();
  const uint64_t known = fits_later_programs ? count_filters() + 1 : UINT64_MAX;
  if (known > board::max_known_filters)
    return arch::copy_bytes(field, board::forbidding_filters, filters_width);
  field[0] = static_cast<char>('0' + known / 10);
  field[1] = static_cast<char>('0' + known % 10);
}

}  // namespace jobwake::rank
