#include "spank_plugin/board/shared_board.hpp"

#include <sys/random.h>

#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

size_t board_bytes(uint32_t slot_count, uint32_t slot_bytes, uint32_t parcel_count) {
  return sizeof(board::Board) + slot_count * (sizeof(board::Slot) + slot_bytes) +
         parcel_count * sizeof(board::Parcel);
}

void* attach_segment(int id) {
  void* memory = ::shmat(id, nullptr, 0);
  return memory == reinterpret_cast<void*>(-1) ? nullptr : memory;
}

}  // namespace

SharedBoard SharedBoard::create(uid_t user, gid_t group, uint32_t slot_count, uint32_t slot_bytes,
                                uint32_t parcel_count) {
  const int id = ::shmget(IPC_PRIVATE, board_bytes(slot_count, slot_bytes, parcel_count),
                          IPC_CREAT | SHM_NORESERVE | 0600);
  if (id < 0) fail_errno("cannot make shared memory");
  SharedBoard shared(id, attach_segment(id));
  const int attach_error = errno;
  // Linux lets others attach a removed segment for as long as anyone has it.
  ::shmctl(id, IPC_RMID, nullptr);
  errno = attach_error;
  shmid_ds owner{};
  owner.shm_perm = {.uid = user, .gid = group, .mode = 0600};
  if (!shared.board_ || ::shmctl(id, IPC_SET, &owner) != 0) fail_errno("cannot set up shared memory");

  shared.owner_ = user;
  shared->magic = board::magic;
  if (::getrandom(&shared->key, sizeof shared->key, GRND_NONBLOCK) < 0) shared->key = ::getpid();
  shared->slot_count = shared.slot_count_ = slot_count;
  shared->slot_bytes = shared.slot_bytes_ = slot_bytes;
  shared->parcel_count = shared.parcel_count_ = parcel_count;
  return shared;
}

std::optional<SharedBoard> SharedBoard::attach(int id) {
  shmid_ds status{};
  if (::shmctl(id, IPC_STAT, &status) != 0 || status.shm_segsz < sizeof(board::Board) ||
      (status.shm_perm.uid != ::geteuid() && ::geteuid() != 0)) {
    return std::nullopt;
  }
  SharedBoard shared(id, attach_segment(id));
  if (!shared.board_ || shared->magic != board::magic) return std::nullopt;
  shared.owner_ = status.shm_perm.uid;
  shared.slot_count_ = std::min(shared->slot_count, board::max_slots);
  shared.slot_bytes_ = shared->slot_bytes;
  shared.parcel_count_ = std::min(shared->parcel_count, board::max_parcels);
  if (board_bytes(shared.slot_count_, shared.slot_bytes_, shared.parcel_count_) > status.shm_segsz)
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
