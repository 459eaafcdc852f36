// Ranks that each ran the whole program alone, since MPI did not find the others.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "lib/recording/failure_records.hpp"

namespace jobwake {

constexpr std::string_view advice_to_singletons =
    "Start the ranks in the way that their MPI was built for, as with srun --mpi=pmi2 or --mpi=pmix; "
    "`srun --mpi=list` shows the choices.";

/// Of one step: how many did the same work; 0 unless several. Those with arguments of their own are meant to.
size_t count_repeating(std::span<const Singleton> singletons);

}  // namespace jobwake
