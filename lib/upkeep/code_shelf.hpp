// The one way by which a step puts binaries and cubins into the store. It keeps them only where there is
// room, and keeps a personal store within its bound. One thread at a time may use it.
#pragma once

#include "lib/recording/owned_directory.hpp"
#include "lib/sys/clock.hpp"

namespace jobwake {

class CodeShelf {
 public:
  /// `max_store_bytes` is given for a personal store.
  CodeShelf(fs::path store, std::optional<uint64_t> max_store_bytes)
      : store_(std::move(store)), max_store_bytes_(max_store_bytes) {}

  /// Brings a personal store within its bound. The files of `own_job` stay.
  void trim_store(const std::string& own_job);

  /// Renews it if it is there already. Throws, saying why, if it is not kept.
  void add(const OwnedDirectory& directory, const std::string& name, std::string_view bytes);

  /// A sentence on each kind of thing that has been removed since the last call.
  std::vector<std::string> take_notes() { return std::exchange(notes_, {}); }

 private:
  void make_way(const Room& room, uint64_t size_bytes);
  void shed_code_to(uint64_t max_bytes, uint64_t spared_unix_us);

  fs::path store_;
  std::optional<uint64_t> max_store_bytes_;
  uint64_t started_unix_us_ = unix_now_us();
  std::optional<uint64_t> held_bytes_;
  std::vector<std::string> notes_;
};

}  // namespace jobwake
