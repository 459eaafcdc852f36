#include "tests/support/shell.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include <sys/resource.h>
#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake::test {
namespace {

std::string contents_of(const Fd& file) { return read_text(fmt::format("/proc/self/fd/{}", file.get())); }

Fd capture_file() {
  Fd file(::memfd_create("output", MFD_CLOEXEC));
  ::fcntl(file.get(), F_SETFL, O_APPEND);
  return file;
}

}  // namespace

Started::Started(const std::string& command) : out_(capture_file()), err_(capture_file()), pid_(::fork()) {
  if (pid_ != 0) return;
  ::setsid();
  ::signal(SIGINT, SIG_DFL);
  ::signal(SIGQUIT, SIG_DFL);
  ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  ::dup2(out_.get(), STDOUT_FILENO);
  ::dup2(err_.get(), STDERR_FILENO);
  ::execlp("bash", "bash", "-c", command.c_str(), nullptr);
  ::_exit(127);
}

Started::~Started() {
  if (pid_ <= 0) return;
  ::kill(-pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

std::string Started::out() const { return contents_of(out_); }
std::string Started::err() const { return contents_of(err_); }

Outcome Started::wait() {
  int status = 0;
  rusage usage{};
  ::wait4(std::exchange(pid_, 0), &status, 0, &usage);
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return {signal ? 128 + signal : WEXITSTATUS(status), signal, out(), err(),
          static_cast<uint64_t>(usage.ru_maxrss) * 1024};
}

bool eventually(const std::function<bool()>& condition, Duration patience) {
  for (const Instant deadline = Clock::now() + patience; !condition(); std::this_thread::sleep_for(20ms)) {
    if (Clock::now() > deadline) return false;
  }
  return true;
}

std::string read_text(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

void write_text(const fs::path& path, std::string_view text) { std::ofstream(path) << text; }

std::vector<std::string> lines_of(std::string_view text) {
  const auto lines = split(text, '\n');
  return {lines.begin(), lines.end()};
}

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

Scratch::Scratch() {
  // Not TMPDIR, which other users may be unable to enter. A site's jobs each have a /tmp of their own.
  std::string name = environment_value("SCRATCH_ROOT");
  if (name.empty()) name = as_a_site() ? "/var/tmp" : "/tmp";
  name += "/jobwake-test.XXXXXX";
  if (!::mkdtemp(name.data())) fail_errno("cannot create {}", name);
  path_ = name;
  ::chmod(name.c_str(), 0755);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

bool as_a_site() { return !environment_value("AS_A_SITE").empty(); }

bool full_tests() { return !environment_value("JOBWAKE_FULL_TESTS").empty(); }

}  // namespace jobwake::test
