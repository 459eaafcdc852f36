#include "analyzer/account/mpi/mismatch_words.hpp"

#include <fmt/format.h>

#include <span>

#include "analyzer/format/amounts.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// Empty, or with a space before it.
std::string place_words(const Names& names, uint32_t location) {
  if (location == no_location) return "";
  const std::string line = line_text(names, location);
  return line.empty() ? " from " + function_and_line(names, location) : " (" + line + ")";
}

std::string who(const std::vector<uint32_t>& ranks) {
  return fmt::format("rank{} {}", ranks.size() == 1 ? "" : "s", short_ranges(ranks));
}

std::string deed_words(const Mismatch::Party& party, const Names& names) {
  const KnownCall& call = party.call;
  if (!call.function)
    return party.is_absent ? "freed the communicator without it"
                           : "made a call that the record does not tell";
  const std::string called =
      "called " + mpi_name(*call.function) + place_words(names, call.location.value_or(no_location));
  if (party.is_absent) return "never did, and " + called;
  if (call.root) return fmt::format("{} with root {}", called, *call.root);
  if (call.operation) return fmt::format("{} with {}", called, operation_name(*call.operation));
  return call.bytes ? fmt::format("{} with {}", called, count_of(*call.bytes, "byte")) : called;
}

}  // namespace

std::string_view differs_in_name(DiffersIn in) {
  constexpr std::string_view names[] = {"call", "root", "op", "size", "missing"};
  return names[static_cast<size_t>(in)];
}

std::string communicator_words(const CommunicatorName& name, const Names& names) {
  if (name.id == world_communicator) return "MPI_COMM_WORLD";
  if (!name.given.empty()) return name.given;
  return "the communicator from " + mpi_name(name.maker.function) + place_words(names, name.maker.location);
}

std::string mismatched_call_words(const Mismatch& mismatch, const Names& names) {
  return fmt::format("{} on {}",
                     mismatch.number == 0 ? "several calls" : "call " + count_text(mismatch.number),
                     communicator_words(mismatch.communicator, names));
}

std::string parties_sentence(const Mismatch& mismatch, const Names& names) {
  constexpr size_t most_named = 3;
  const std::vector<Mismatch::Party>& parties = mismatch.parties;
  std::vector<std::string> parts;
  if (mismatch.number == 0) {
    constexpr std::string_view what[] = {"calls", "roots", "operations", "sizes", "calls"};
    parts.push_back(fmt::format("{} had other {} than {}", who(parties.back().ranks),
                                what[static_cast<size_t>(mismatch.differs_in)], who(parties.front().ranks)));
  } else {
    for (const Mismatch::Party& party : parties) {
      if (parts.size() + 1 < most_named || &party == &parties.back())
        parts.push_back(who(party.ranks) + " " + deed_words(party, names));
    }
    if (parties.size() > most_named) parts.emplace_back("and so on");
  }
  return "R" + join(parts, "; ").substr(1) + ".";
}

std::string mismatch_remedy(const Mismatch& mismatch) {
  switch (mismatch.differs_in) {
    case DiffersIn::root: return "Give all ranks of the communicator the same root in that call.";
    case DiffersIn::op: return "Give all ranks of the communicator the same operation in that call.";
    case DiffersIn::size: return "Give all ranks of the communicator the same count and type in that call.";
    case DiffersIn::missing:
      return "Have all ranks of the communicator make that call: look for a condition or a loop that depends "
             "on the rank.";
    case DiffersIn::call: break;
  }
  return "Have all ranks of the communicator make the same collective calls, in the same order.";
}

}  // namespace jobwake
