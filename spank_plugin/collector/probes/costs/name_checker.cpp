#include "spank_plugin/collector/probes/costs/name_checker.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <thread>

#include "lib/sys/file.hpp"

namespace jobwake {
namespace {

constexpr size_t batch_size = 4;

void check_name(NameCheck& check) {
  // In a container or a private /tmp, the process may have other files under these names.
  const std::string root = fmt::format("/proc/{}/root", check.process);
  std::error_code error;
  const bool exists = fs::exists(root + check.path, error);
  if (error || !fs::exists(root, error)) return;
  check.is_missing = !exists;
  fs::path directory = fs::path(check.path).parent_path();
  Fd opened;
  for (; !opened && directory.has_relative_path(); directory = directory.parent_path())
    opened = Fd(::open((root + directory.native()).c_str(), O_PATH | O_CLOEXEC));
  if (opened) check.real_directory = fs::read_symlink(fmt::format("/proc/self/fd/{}", opened.get()), error);
}

}  // namespace

void NameChecker::offer(NameCheck check) {
  offered_.resize(std::min(offered_.size() + 1, batch_size));
  offered_[offer_count_++ % offered_.size()] = std::move(check);
}

std::vector<NameCheck> NameChecker::take_answers(Instant now) {
  if (answers_.valid() && answers_.wait_for(0s) != std::future_status::ready) return {};
  std::vector<NameCheck> answers = answers_.valid() ? answers_.get() : std::vector<NameCheck>();
  if (offered_.empty() || now < next_batch_) return answers;
  // Soon enough for a short job, and then too rarely to load a file server.
  constexpr size_t quick_batches = 32;
  next_batch_ = ++batch_count_ < quick_batches ? now : now + 10s;
  offer_count_ = 0;
  std::packaged_task<std::vector<NameCheck>()> task([checks = std::exchange(offered_, {})]() mutable {
    for (NameCheck& check : checks) check_name(check);
    return checks;
  });
  std::future<std::vector<NameCheck>> future = task.get_future();
  try {
    std::thread(std::move(task)).detach();
  } catch (const std::system_error&) {
    return answers;  // The job has all the threads that it may have.
  }
  answers_ = std::move(future);
  return answers;
}

}  // namespace jobwake
