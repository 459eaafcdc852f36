// A board, attached to a process outside the ranks.
#pragma once

#include <sys/shm.h>

#include <optional>
#include <string>
#include <vector>

#include "lib/sys/handles.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/board/board.hpp"

namespace jobwake {

class SharedBoard {
 public:
  /// An empty board that only `user` can attach.
  static SharedBoard create(uid_t user, gid_t group, uint32_t slot_count, uint32_t slot_bytes,
                            uint32_t parcel_count = 0);
  /// Empty unless the segment is a board of the calling user's, or the caller is root.
  static std::optional<SharedBoard> attach(int id);
  /// All such boards on this node.
  static std::vector<SharedBoard> attach_all();

  board::Board* operator->() const { return board_.get(); }
  board::Board& operator*() const { return *board_; }
  board::Annex& annex() const { return *annex_; }
  int id() const { return id_; }
  uid_t owner() const { return owner_; }
  /// As checked against the segment's size when it was attached.
  uint32_t slot_count() const { return slot_count_; }
  uint32_t slot_bytes() const { return slot_bytes_; }
  uint32_t parcel_count() const { return parcel_count_; }
  board::Parcel& parcel(uint32_t place) const {
    return reinterpret_cast<board::Parcel*>(&annex_->slot(slot_count_, slot_bytes_))[place];
  }

 private:
  SharedBoard() = default;

  int id_ = -1;
  uid_t owner_ = 0;
  Owned<board::Board, ::shmdt> board_;
  Owned<board::Annex, ::shmdt> annex_;
  uint32_t slot_count_ = 0;
  uint32_t slot_bytes_ = 0;
  uint32_t parcel_count_ = 0;
};

/// The text of a field that a rank may have left without its final zero.
template <size_t size>
std::string text_of(const char (&field)[size]) {
  return std::string(until_zero({field, size}));
}

}  // namespace jobwake
