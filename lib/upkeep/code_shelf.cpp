#include "lib/upkeep/code_shelf.hpp"

#include "lib/recording/store.hpp"
#include "lib/sys/error.hpp"
#include "lib/upkeep/personal_store.hpp"

namespace jobwake {
namespace {

constexpr std::string_view bound_text = "[store] max_personal_mib, and a tenth of its disk or quota";

}  // namespace

void CodeShelf::trim_store(const std::string& own_job) {
  if (!max_store_bytes_ || ::access(store_.c_str(), F_OK) != 0) return;
  const Room room = open_user_directory(store_).room();
  const StoreBound bound(room, *max_store_bytes_);
  held_bytes_ = estimate_code_bytes(store_);
  if (const uint64_t to_keep = bound.code_to_keep(room, *held_bytes_); to_keep < *held_bytes_)
    shed_code_to(to_keep, UINT64_MAX);
  if (const size_t jobs = shed_jobs(store_, bound.recording_bytes, own_job)) {
    notes_.push_back(
        fmt::format("{} removed from {}, which is kept within {}; to keep a job, copy its directory",
                    jobs == 1 ? "the oldest job was" : fmt::format("the {} oldest jobs were", jobs),
                    store_.native(), bound_text));
  }
}

void CodeShelf::add(const OwnedDirectory& directory, const std::string& name, std::string_view bytes) {
  if (directory.renew(name)) return;
  const Room room = directory.room();
  room.check(Content::code, bytes.size(), directory.path());
  if (max_store_bytes_) make_way(room, bytes.size());
  try {
    directory.add_once(name, bytes);
  } catch (const std::system_error& error) {
    // A file server may show its quota in no other way. The job needs the room more than earlier ones do.
    if (max_store_bytes_ && error.code().value() == EDQUOT) shed_code_to(0, UINT64_MAX);
    throw;
  }
}

void CodeShelf::make_way(const Room& room, uint64_t size_bytes) {
  const uint64_t max_bytes = StoreBound(room, *max_store_bytes_).code_bytes;
  if (!held_bytes_) held_bytes_ = estimate_code_bytes(store_);
  if (size_bytes <= max_bytes && *held_bytes_ + size_bytes > max_bytes)
    shed_code_to(well_below(max_bytes - size_bytes), started_unix_us_);
  if (*held_bytes_ + size_bytes > max_bytes)
    fail("it does not fit into {}, which is kept within {}", store_.native(), bound_text);
  *held_bytes_ += size_bytes;
}

void CodeShelf::shed_code_to(uint64_t max_bytes, uint64_t spared_unix_us) {
  if (shed_code(store_, max_bytes, spared_unix_us) > 0) {
    notes_.push_back(
        fmt::format("to leave room, copies of earlier builds were removed from {}; their jobs keep "
                    "function names, but lose source lines and kernels' details",
                    store_.native()));
  }
  held_bytes_ = estimate_code_bytes(store_);
}

}  // namespace jobwake
