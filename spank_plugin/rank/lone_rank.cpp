#include "spank_plugin/rank/lone_rank.hpp"

#include <atomic>
#include <cstdint>

#include "spank_plugin/rank/mpi/library.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/notices.hpp"
#include "spank_plugin/rank/process.hpp"
#include "spank_plugin/rank/strings.hpp"

namespace jobwake::rank {
namespace {

std::atomic<bool> has_asked_size;

/// MPI allows these two at any time, and they look the same in every MPI.
bool mpi_says(const char* question) {
  auto* ask = reinterpret_cast<int (*)(int*)>(find_function(question, Among::all_modules));
  int answer = 0;
  return ask && ask(&answer) == 0 && answer != 0;
}

uint64_t launched_count() {
  static constexpr const char* names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
  for (const char* name : names) {
    if (const char* value = variable_value(name)) return take_number(value);
  }
  return 1;
}

}  // namespace

bool mpi_is_open() { return mpi_says("PMPI_Initialized") && !mpi_says("PMPI_Finalized"); }

void tell_if_alone_in_mpi() {
  if (!is_first_process() || has_asked_size.exchange(true) || launched_count() < 2 || !watching() ||
      !mpi_library.is_open())
    return;
  if (mpi_library.size_of(mpi_library.world()) == 1)
    tell_of_call(board::Notice::Kind::alone_in_mpi, 0, false);
}

}  // namespace jobwake::rank
