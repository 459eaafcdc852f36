#include "spank_plugin/board/shared_board.hpp"

#include <sys/random.h>

#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

size_t annex_bytes(uint32_t slot_count, uint32_t slot_bytes, uint32_t parcel_count) {
  return sizeof(board::Annex) + slot_count * (sizeof(board::Slot) + slot_bytes) +
         parcel_count * sizeof(board::Parcel);
}

template <class Part>
bool attach_segment(int id, Owned<Part, ::shmdt>& part) {
  void* memory = ::shmat(id, nullptr, 0);
  if (memory == reinterpret_cast<void*>(-1)) return false;
  part.reset(static_cast<Part*>(memory));
  return true;
}

/// Attaches a new segment as `part`, and gives its id.
template <class Part>
int create_segment(size_t bytes, uid_t user, gid_t group, Owned<Part, ::shmdt>& part) {
  const int id = ::shmget(IPC_PRIVATE, bytes, IPC_CREAT | SHM_NORESERVE | 0600);
  if (id < 0) fail_errno("cannot make shared memory");
  const bool attached = attach_segment(id, part);
  const int attach_error = errno;
  // Linux lets others attach a removed segment for as long as anyone has it.
  ::shmctl(id, IPC_RMID, nullptr);
  errno = attach_error;
  shmid_ds owner{};
  owner.shm_perm = {.uid = user, .gid = group, .mode = 0600};
  if (!attached || ::shmctl(id, IPC_SET, &owner) != 0) fail_errno("cannot set up shared memory");
  return id;
}

}  // namespace

SharedBoard SharedBoard::create(uid_t user, gid_t group, uint32_t slot_count, uint32_t slot_bytes,
                                uint32_t parcel_count) {
  const size_t bytes = annex_bytes(slot_count, slot_bytes, parcel_count);
  SharedBoard shared;
  shared.id_ = create_segment(sizeof(board::Board), user, group, shared.board_);
  shared->annex_id = create_segment(bytes, user, group, shared.annex_);
  shared->annex_bytes = bytes;
  shared.owner_ = user;
  shared->magic = board::magic;
  if (::getrandom(&shared->key, sizeof shared->key, GRND_NONBLOCK) < 0) shared->key = ::getpid();
  shared.annex().slot_count = shared.slot_count_ = slot_count;
  shared.annex().slot_bytes = shared.slot_bytes_ = slot_bytes;
  shared->parcel_count = shared.parcel_count_ = parcel_count;
  return shared;
}

std::optional<SharedBoard> SharedBoard::attach(int id) {
  shmid_ds status{};
  if (::shmctl(id, IPC_STAT, &status) != 0 || status.shm_segsz < sizeof(board::Board) ||
      (status.shm_perm.uid != ::geteuid() && ::geteuid() != 0)) {
    return std::nullopt;
  }
  SharedBoard shared;
  if (!attach_segment(id, shared.board_) || shared->magic != board::magic) return std::nullopt;
  shared.id_ = id;
  shared.owner_ = status.shm_perm.uid;

  // The board's owner could name anyone's segment here.
  const int annex_id = shared->annex_id;
  if (::shmctl(annex_id, IPC_STAT, &status) != 0 || status.shm_perm.uid != shared.owner_ ||
      status.shm_segsz < sizeof(board::Annex) || !attach_segment(annex_id, shared.annex_)) {
    return std::nullopt;
  }
  shared.slot_count_ = std::min(shared.annex().slot_count, board::max_slots);
  shared.slot_bytes_ = shared.annex().slot_bytes;
  shared.parcel_count_ = std::min(shared->parcel_count, board::max_parcels);
  if (annex_bytes(shared.slot_count_, shared.slot_bytes_, shared.parcel_count_) > status.shm_segsz)
    return std::nullopt;
  return shared;
}

std::vector<SharedBoard> SharedBoard::attach_all() {
  std::vector<SharedBoard> boards;
  shm_info usage{};
  const int last_index = ::shmctl(0, SHM_INFO, reinterpret_cast<shmid_ds*>(&usage));
  for (int index = 0; index <= last_index; ++index) {
    shmid_ds status{};
    if (auto shared = attach(::shmctl(index, SHM_STAT, &status))) boards.push_back(std::move(*shared));
  }
  return boards;
}

}  // namespace jobwake
