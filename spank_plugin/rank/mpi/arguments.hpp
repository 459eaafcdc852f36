// The arguments of a call of MPI, by the letters of `MpiFunction`.
#pragma once

#include "spank_plugin/rank/mpi/calls.hpp"
#include "spank_plugin/rank/mpi/library.hpp"

namespace jobwake::rank {

/// For each function, where each letter stands; so that no call has to search for one.
struct LetterPositions {
  static constexpr char letters[] = "CRcntvNTVrodgsGqQk";
  int8_t positions[mpi_function_count][sizeof letters];

  static constexpr int index_of(char letter) {
    int index = 0;
    while (letters[index] != letter) ++index;
    return index;
  }

  consteval LetterPositions() : positions() {
    for (uint32_t function = 0; function < mpi_function_count; ++function) {
      for (int index = 0; letters[index]; ++index)
        positions[function][index] = static_cast<int8_t>(mpi_functions[function].position_of(letters[index]));
    }
  }
};
inline constexpr LetterPositions letter_positions;

class Arguments {
 public:
  Arguments(const Hook& hook, const arch::WordCall& call)
      : call_(call),
        positions_(letter_positions.positions[hook.function]),
        has_large_counts_(hook.has_large_counts) {}

  template <char letter>
  bool has() const {
    return position<letter>() != MpiFunction::none;
  }
  template <char letter>
  uint64_t word() const {
    return call_[position<letter>()];
  }
  template <char letter>
  int32_t number() const {
    return static_cast<int32_t>(word<letter>());
  }
  template <char letter>
  Handle handle() const {
    return mpi_library.handle(word<letter>());
  }

  /// MPI ignores the type of what is not significant, so that must not be asked about.
  template <char count, char counts, char type>
  uint64_t bytes(uint32_t member_count) const {
    int64_t sum = 0;
    if (has<count>()) {
      sum = has_large_counts_ ? static_cast<int64_t>(word<count>()) : number<count>();
    } else if (has<counts>() && word<counts>() != 0) {
      for (uint32_t member = 0; member < member_count; ++member) {
        sum += has_large_counts_ ? reinterpret_cast<const int64_t*>(word<counts>())[member]
                                 : reinterpret_cast<const int32_t*>(word<counts>())[member];
      }
    }
    return sum > 0 ? sum * mpi_library.size_of_type(handle<type>()) : 0;
  }

 private:
  template <char letter>
  int position() const {
    constexpr int index = LetterPositions::index_of(letter);
    return positions_[index];
  }

  const arch::WordCall& call_;
  const int8_t* positions_;
  bool has_large_counts_;
};

}  // namespace jobwake::rank
