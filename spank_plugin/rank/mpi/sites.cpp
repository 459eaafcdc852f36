#include "spank_plugin/rank/mpi/sites.hpp"

#include "lib/frames/mpi_table.hpp"
#include "spank_plugin/rank/mpi/log.hpp"
#include "spank_plugin/rank/mpi/python_caller.hpp"

namespace jobwake::rank {
namespace {

/// A shorter stretch would hardly ever have a sample, and would only push others out of the ring.
constexpr uint64_t shortest_stretch_ticks = 1 << 17;

uint64_t last_exit;
uint64_t work_in_stretch;

uint16_t size_class_of(uint64_t bytes) {
  return bytes <= 1 << 10 ? 0 : bytes <= 1 << 15 ? 1 : bytes <= 1 << 20 ? 2 : 3;
}

uint64_t site_key(uint64_t place, uint16_t function, uint16_t size_class) {
  return board::table_key(place ^ uint64_t{function} << 50 ^ uint64_t{size_class} << 48);
}

/// Counts from 1; 0 if there is no room.
uint16_t add_python_place(board::MpiLog& log, const PythonCaller& caller) {
  const uint32_t place = log.python_place_count++;
  if (place >= board::max_python_places) return 0;
  describe(caller, log.python_places[place]);
  return static_cast<uint16_t>(place + 1);
}

/// The clocks of two cores may differ by a few ticks.
uint64_t ticks_between(uint64_t start, uint64_t end) { return end > start ? end - start : 0; }

/// Beside the mean work before the site's calls. By its own work, any call after a long step would pass for
/// late, though all ranks had taken as long.
bool is_negligible(uint64_t ticks, const board::MpiSite& site, bool meets) {
  constexpr uint64_t negligible_part = 32;
  if (!meets) return ticks < work_in_stretch / negligible_part;
  const uint64_t all_work = site.work_ticks.load(std::memory_order_relaxed) + work_in_stretch;
  return ticks * site.count.load(std::memory_order_relaxed) < all_work / negligible_part;
}

void end_stretch(board::MpiLog& log, board::MpiSite& site, uint64_t start, uint64_t end, bool was_late) {
  add_to(site.work_ticks, work_in_stretch);
  if (was_late) add_to(site.late_work_ticks, work_in_stretch);
  if (work_in_stretch >= shortest_stretch_ticks) {
    const uint64_t count = log.stretch_count.load(std::memory_order_relaxed);
    log.stretches[count % board::recent_stretches] = {log.stretch_start.load(std::memory_order_relaxed),
                                                      start, static_cast<uint16_t>(log.sites.place_of(site)),
                                                      was_late};
    log.stretch_count.store(count + 1, std::memory_order_release);
  }
  log.stretch_start.store(end, std::memory_order_release);
  work_in_stretch = 0;
}

}  // namespace

board::MpiSite* site_of(board::MpiLog& log, uint16_t function, uint64_t caller, uint64_t bytes) {
  const PythonCaller python = python_caller(caller);
  const uint16_t size_class = size_class_of(bytes);
  const uint64_t key = site_key(python.code ? python.key : caller, function, size_class);
  if (board::MpiSite* known = log.sites.find(key)) return known;
  if (log.sites.size() + mpi_function_count < board::max_mpi_sites) {
    return log.sites.add(key, [&](board::MpiSite& site) {
      site.caller = caller;
      site.function = function;
      site.size_class = size_class;
      site.python_place = python.code ? add_python_place(log, python) : 0;
    });
  }
  const uint64_t shared_key = site_key(0, function, 0);
  board::MpiSite* shared = log.sites.find(shared_key);
  return shared ? shared : log.sites.add(shared_key, [&](board::MpiSite& site) { site.function = function; });
}

void note_duration(board::MpiLog& log, board::MpiSite& site, uint64_t start, uint64_t end, bool meets) {
  const uint64_t ticks = ticks_between(start, end);
  add_to(site.ticks, ticks);
  uint64_t least = site.least_ticks.load(std::memory_order_relaxed);
  if (least == 0 || ticks < least) site.least_ticks.store(least = ticks, std::memory_order_relaxed);

  const bool is_alone = !log.is_concurrent.load(std::memory_order_relaxed);
  if (is_alone) {
    work_in_stretch += last_exit == 0 ? 0 : ticks_between(last_exit, start);
    last_exit = end;
  }
  // The process that comes last waits least, and to see that takes no common clock.
  const bool was_late = ticks <= 2 * least || (is_alone && is_negligible(ticks, site, meets));
  if (was_late) {
    add_to(site.late_count, 1);
    add_to(site.late_ticks, ticks);
  }
  if (meets && is_alone) end_stretch(log, site, start, end, was_late);
}

}  // namespace jobwake::rank
