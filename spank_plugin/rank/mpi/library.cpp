#include "spank_plugin/rank/mpi/library.hpp"

#include "lib/arch/freestanding.hpp"
#include "spank_plugin/rank/strings.hpp"

namespace jobwake::rank {
namespace {

template <class Function>
bool look_up(const SymbolTable& symbols, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(symbols.find(name));
  return function;
}

bool ends_with(const char* text, const char* end) {
  for (; *text; ++text) {
    if (equal(text, end)) return true;
  }
  return false;
}

/// MPICH's handles tell their kind in their upper bits.
bool is_mpichs_type(Handle handle) {
  constexpr Handle kind_of_types = 3;
  return handle >> 30 != 0 && (handle >> 26 & 15) == kind_of_types;
}

}  // namespace

JOBWAKE_LARGE constinit MpiLibrary mpi_library;

void MpiLibrary::identify(const SymbolTable& symbols) {
  family_ = Family::unknown;
  const bool answers =
      look_up(symbols, "PMPI_Initialized", initialized_) && look_up(symbols, "PMPI_Finalized", finalized_) &&
      look_up(symbols, "PMPI_Query_thread", query_thread_) &&
      look_up(symbols, "PMPI_Comm_rank", comm_rank_) && look_up(symbols, "PMPI_Comm_size", comm_size_) &&
      look_up(symbols, "PMPI_Type_size_x", type_size_) && look_up(symbols, "PMPI_Comm_group", comm_group_) &&
      look_up(symbols, "PMPI_Group_translate_ranks", translate_ranks_) &&
      look_up(symbols, "PMPI_Group_free", group_free_);
  if (!answers) return;
  // The number in a library's name stands for its binary interface.
  if (symbols.find("MPIR_Dup_fn") && ends_with(symbols.soname(), ".so.12")) family_ = Family::mpich;
  const bool converts = look_up(symbols, "PMPI_Comm_f2c", comm_from_fortran_) &&
                        look_up(symbols, "PMPI_Type_f2c", type_from_fortran_) &&
                        look_up(symbols, "PMPI_Op_f2c", op_from_fortran_) &&
                        look_up(symbols, "PMPI_Request_f2c", request_from_fortran_);
  if (converts && symbols.find("ompi_mpi_init") && ends_with(symbols.soname(), ".so.40"))
    family_ = Family::open_mpi;
}

bool MpiLibrary::is_open() const {
  int has_begun = 0;
  int has_ended = 0;
  return is_known() && initialized_(&has_begun) == 0 && has_begun && finalized_(&has_ended) == 0 &&
         !has_ended;
}

/// Open MPI's handles are the addresses of variables, of which the program may have its own copies. Their
/// numbers in Fortran are fixed.
void MpiLibrary::learn_constants() {
  null_communicator_ = is_mpich() ? 0x0400'0000 : comm_from_fortran_(2);
  null_request_ = is_mpich() ? 0x2c00'0000 : request_from_fortran_(0);
  null_type_ = is_mpich() ? 0x0c00'0000 : type_from_fortran_(0);
  for (int number = 1; number < static_cast<int>(own_mpi_operation); ++number) {
    // MPICH has the last two, MPI_MAXLOC and MPI_MINLOC, the other way round.
    const int in_mpich = number == 11 ? 12 : number == 12 ? 11 : number;
    operations_[number] = is_mpich() ? 0x5800'0000 + in_mpich : op_from_fortran_(number);
  }
  constexpr int predefined_in_every_release = 69;
  for (int number = 1; !is_mpich() && number < predefined_in_every_release; ++number) {
    const Handle type = type_from_fortran_(number);
    place_of(type).handle = type;
  }
}

Handle MpiLibrary::world() const { return is_mpich() ? 0x4400'0000 : comm_from_fortran_(0); }

bool MpiLibrary::allows_concurrent_calls() const {
  constexpr int thread_multiple = 3;
  int level = 0;
  return query_thread_(&level) != 0 || level >= thread_multiple;
}

uint16_t MpiLibrary::operation(Handle handle) const {
  uint16_t number = 1;
  while (number < own_mpi_operation && operations_[number] != handle) ++number;
  return number;
}

uint64_t MpiLibrary::size_of_type(Handle type) {
  // A built-in type of MPICH's has its size in the second byte of its handle.
  constexpr Handle built_in = 1;
  if (is_mpich() ? !is_mpichs_type(type) : type < arch::page_bytes || type == null_type_) return 0;
  KnownType& known = place_of(type);
  const bool is_known = known.handle == type;
  const uint64_t at_hand = is_mpich() ? (type >> 30 == built_in ? type >> 8 & 255 : 0)
                                      : (is_known ? known.bytes.load(std::memory_order_relaxed) : 0);
  if (at_hand != 0) return at_hand;
  int64_t bytes = 0;
  if (type_size_(type, &bytes) != 0 || bytes < 0) return 0;
  if (is_known) known.bytes = static_cast<uint32_t>(bytes);
  return bytes;
}

uint32_t MpiLibrary::ask(Question* question, Handle handle) {
  int answer = 0;
  question(handle, &answer);
  return answer;
}

uint32_t MpiLibrary::leaders_rank_in(Handle whole, Handle part) const {
  Handle whole_group = 0;
  Handle part_group = 0;
  const int leader = 0;
  int rank = 0;
  comm_group_(whole, &whole_group);
  comm_group_(part, &part_group);
  translate_ranks_(part_group, 1, &leader, whole_group, &rank);
  group_free_(&whole_group);
  group_free_(&part_group);
  return rank;
}

}  // namespace jobwake::rank
