// What a row of the table of record types holds, and how the compiler sees that no row is missing.
#pragma once

#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "lib/recording/recording.hpp"

namespace jobwake {

/// A snapshot starts a new frame for each section, so that a damaged block costs little.
enum class Section {
  head,
  threads,
  modules,
  sites,
  paths,
  weights,
  symbols,
  gpus,
  runtimes,
  histories,
  seal
};

/// What is done to the records of one type because a recording is untrusted input. Each may be left out.
struct Checks {
  /// Before a part is merged. If this is false, the whole part counts as damaged.
  bool (*is_sound)(const Recording& part) = nullptr;
  /// After all parts are merged: mends or removes what is out of range.
  void (*repair)(Recording& whole) = nullptr;
  /// Masks the secrets in its texts, and bounds their length.
  void (*fit_to_show)(Recording& whole) = nullptr;
};

constexpr Checks no_checks;

/// `Merge` is one of the rules in merge_rules.hpp, and names the key.
template <class Member, class Merge>
struct RecordType {
  /// A row cannot leave out a column, as an aggregate's could.
  constexpr RecordType(uint32_t field_number, Member Recording::*place, Section in_section, Merge /*rule*/,
                       Checks its_checks)
      : tag(field_number), member(place), section(in_section), checks(its_checks) {}

  /// Moves what a later part has of this type into the whole.
  void append(Recording& whole, Recording& part) const { Merge::append(whole.*member, part.*member); }
  /// Leaves one record for each key, in the order of the keys.
  void combine(Recording& whole) const { Merge::combine(whole.*member); }

  template <class Other>
  constexpr bool is_for(Other Recording::*other) const {
    if constexpr (std::is_same_v<Other, Member>) {
      return member == other;
    } else {
      return false;
    }
  }

  uint32_t tag;
  Member Recording::*member;
  Section section;
  Checks checks;
};

/// Stands for the value of any member in an initializer that is never run.
template <size_t>
struct AnyMember {
  template <class Member>
  operator Member() const;
};

template <class Struct, size_t... Index>
constexpr bool has_members_for(std::index_sequence<Index...> /*indexes*/) {
  return requires { Struct{AnyMember<Index>()...}; };
}

template <class Struct, size_t Count>
constexpr bool has_member_count = has_members_for<Struct>(std::make_index_sequence<Count>()) &&
                                  !has_members_for<Struct>(std::make_index_sequence<Count + 1>());

/// Whether each member of `Recording` has exactly one row, and each row a tag of its own.
template <class... Row>
constexpr bool covers_recording(const std::tuple<Row...>& table) {
  const auto all_differ = [](const Row&... rows) {
    const auto stands_once = [&](const auto& row) {
      const int rows_like_it = (int{rows.tag == row.tag || rows.is_for(row.member)} + ...);
      return rows_like_it == 1;
    };
    return (stands_once(rows) && ...);
  };
  return has_member_count<Recording, sizeof...(Row)> && std::apply(all_differ, table);
}

}  // namespace jobwake
