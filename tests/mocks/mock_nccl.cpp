// A mock of NCCL, with nothing but the thread that each of its communicators has.
#include <poll.h>
#include <pthread.h>

namespace {

void* serve(void* /*unused*/) {
  for (;;) ::poll(nullptr, 0, 500);
}

}  // namespace

extern "C" int ncclCommInitAll() {
  pthread_t thread{};
  return ::pthread_create(&thread, nullptr, serve, nullptr);
}
