// Compares the collective calls of all members of each communicator, as the nodes' recordings come.
#pragma once

#include <map>
#include <string>

#include "analyzer/account/mpi/divergence.hpp"
#include "analyzer/account/mpi/mpi_names.hpp"

namespace jobwake {

/// One MPI_COMM_WORLD among those of a job.
struct World {
  std::string step;  ///< Only if the launcher has no name for it.
  uint64_t launch = 0;
  uint32_t launcher = 0;
  uint32_t size = 0;
  uint32_t turn = 0;

  auto operator<=>(const World&) const = default;
};
World world_of(const MpiProcess& process, const std::string& step);

struct CommunicatorName {
  uint64_t id = world_communicator;
  std::string given;  ///< By MPI_Comm_set_name.
  CallSite maker;
};
CommunicatorName name_of(const MpiCommunicator& communicator, const MpiProcess& process,
                         const PlaceOfPath& place_of);

struct Mismatch {
  /// What some ranks did in place of what the others did.
  struct Party {
    std::vector<uint32_t> ranks;  ///< Of MPI_COMM_WORLD, ascending.
    KnownCall call;
    bool is_absent = false;  ///< They never make the call. `call` is the one that they made instead, if any.
  };

  World world;
  CommunicatorName communicator;
  uint64_t number = 0;  ///< Of the call; 0 if it cannot be found.
  DiffersIn differs_in = DiffersIn::call;
  std::vector<Party> parties;  ///< The largest first.
  uint64_t serial = 0;         ///< About how many calls a rank had made by then.
};

class MismatchFinder {
 public:
  void add(const MpiProcess& process, const std::string& step, const PlaceOfPath& place_of);
  /// The earliest of each communicator, the earliest first.
  std::vector<Mismatch> take();

 private:
  /// Members that have made the same calls from the same places.
  struct Alike {
    History history;
    std::optional<KnownCall> last_word;  ///< Set if they will make no more calls.
    std::vector<uint64_t> serials;
    std::vector<uint32_t> ranks;
  };
  struct Members {
    CommunicatorName name;
    uint32_t count = 0;
    std::vector<Alike> groups;
  };
  using Key = std::pair<World, uint64_t>;

  static std::optional<Mismatch> differing_call(const std::vector<Alike>& groups);
  static std::optional<Mismatch> missing_call(const std::vector<Alike>& groups);
  void judge(const Key& key, const Members& members);

  std::map<Key, Members> open_;
  std::vector<Mismatch> found_;
};

/// Sorts the ranks and the parties, and joins those that did the same.
void tidy_parties(Mismatch& mismatch);

}  // namespace jobwake
