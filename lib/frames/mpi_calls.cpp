#include "lib/frames/mpi_calls.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using NameWords = std::span<const std::string_view>;

/// Without its scope, its parameters and the marks of the compiler's copies.
std::string_view unqualified(std::string_view name) {
  name = name.substr(0, name.find_first_of("(."));
  const size_t colon = name.rfind(':');
  return colon == std::string_view::npos ? name : name.substr(colon + 1);
}

bool has_any(NameWords words, Texts wanted) {
  return std::ranges::find_first_of(words, wanted) != words.end();
}

/// For names such as MPI_Comm_split. Empty if the word is no kind of object.
std::optional<MpiCall> call_on_object(std::string_view object, NameWords rest) {
  if (rest.empty()) return std::nullopt;
  if (object == "file") return MpiCall::file;
  const bool is_window = object == "win";
  const bool is_communicator =
      object == "comm" || object == "intercomm" || object == "cart" || object == "graph";
  if (!is_window && !is_communicator) return std::nullopt;
  if (has_any(rest, {"attr", "c2f", "compare", "coords", "errhandler", "f2c", "get", "keyval", "map", "name",
                     "neighbors", "rank", "remote", "shift", "size"}))
    return MpiCall::local;
  if (is_window)
    return has_any(rest, {"allocate", "create", "fence", "free"}) ? MpiCall::setup : MpiCall::other;
  return rest.front() == "group" || rest.front() == "test" ? MpiCall::local : MpiCall::setup;
}

std::optional<MpiCall> operation_named(std::string_view word) {
  static const std::map<std::string_view, MpiCall> operations{{"init", MpiCall::start_or_end},
                                                              {"finalize", MpiCall::start_or_end},
                                                              {"initialized", MpiCall::local},
                                                              {"finalized", MpiCall::local},
                                                              {"fence", MpiCall::setup},
                                                              {"barrier", MpiCall::barrier},
                                                              {"bcast", MpiCall::collective},
                                                              {"reduce", MpiCall::collective},
                                                              {"allreduce", MpiCall::collective},
                                                              {"gather", MpiCall::collective},
                                                              {"gatherv", MpiCall::collective},
                                                              {"allgather", MpiCall::collective},
                                                              {"allgatherv", MpiCall::collective},
                                                              {"scatter", MpiCall::collective},
                                                              {"scatterv", MpiCall::collective},
                                                              {"alltoall", MpiCall::collective},
                                                              {"alltoallv", MpiCall::collective},
                                                              {"alltoallw", MpiCall::collective},
                                                              {"scan", MpiCall::collective},
                                                              {"exscan", MpiCall::collective},
                                                              {"send", MpiCall::send},
                                                              {"bsend", MpiCall::send},
                                                              {"rsend", MpiCall::send},
                                                              {"ssend", MpiCall::send},
                                                              {"psend", MpiCall::send},
                                                              {"recv", MpiCall::receive},
                                                              {"mrecv", MpiCall::receive},
                                                              {"precv", MpiCall::receive},
                                                              {"sendrecv", MpiCall::send_and_receive},
                                                              {"wait", MpiCall::wait},
                                                              {"waitany", MpiCall::wait},
                                                              {"waitsome", MpiCall::wait},
                                                              {"waitall", MpiCall::wait_for_all}};
  auto found = operations.find(word);
  // The form that does not block, as in MPI_Ibcast.
  if (found == operations.end() && word.starts_with('i')) found = operations.find(word.substr(1));
  return found == operations.end() ? std::nullopt : std::optional(found->second);
}

/// A library starts and awaits many things of its own.
MpiCall as_inner_function(MpiCall call) {
  if (call == MpiCall::start_or_end) return MpiCall::setup;
  return call == MpiCall::wait || call == MpiCall::wait_for_all ? MpiCall::other : call;
}

}  // namespace

MpiCall mpi_call_named(std::string_view name) {
  const std::string plain = lower_case(unqualified(name));
  const std::vector<std::string_view> words = split(plain, '_');
  for (size_t i = 0; i < words.size(); ++i) {
    if (const auto call = call_on_object(words[i], NameWords(words).subspan(i + 1))) return *call;
    const std::optional<MpiCall> call = operation_named(words[i]);
    if (!call) continue;
    const bool follows_prefix = i > 0 && words[i - 1].ends_with("mpi");
    return follows_prefix ? *call : as_inner_function(*call);
  }
  return MpiCall::other;
}

bool is_collective(MpiCall call) {
  return call == MpiCall::start_or_end || call == MpiCall::setup || call == MpiCall::file ||
         call == MpiCall::barrier || call == MpiCall::collective;
}

bool is_mpi_function(std::string_view symbol) {
  if (symbol.starts_with('P')) symbol.remove_prefix(1);
  return symbol.starts_with("MPI_") && symbol.size() > 5 && std::isupper(symbol[4]) &&
         !std::isupper(symbol[5]);
}

std::string_view public_name_of(std::string_view symbol) {
  return symbol == "ompi_mpi_finalize" ? "MPI_Finalize" : symbol;
}

bool is_mpi_poll(std::string_view symbol) {
  if (symbol.starts_with('P')) symbol.remove_prefix(1);
  return starts_with_any(symbol, {"MPI_Test", "MPI_Iprobe", "MPI_Improbe", "MPI_Request_get_status"});
}

}  // namespace jobwake
