// For ARGUMENT seconds of CPU time each, threads loop on all that takes the dynamic loader's locks.
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <vector>

#include "burn.h"

namespace {

void load() { dlclose(dlopen("./liba.so", RTLD_NOW)); }

void iterate() {
  dl_iterate_phdr([](dl_phdr_info*, size_t, void*) { return 0; }, nullptr);
}

void throw_and_catch() {
  try {
    throw std::runtime_error("again");
  } catch (const std::runtime_error&) {
    sink = 1;
  }
}

void cancel() {
  pthread_t thread;
  void* result = nullptr;
  const auto sleep_forever = [](void*) -> void* {
    for (;;) pause();
  };
  pthread_create(&thread, nullptr, sleep_forever, nullptr);
  pthread_cancel(thread);
  pthread_join(thread, &result);
  if (result != PTHREAD_CANCELED) std::abort();
}

}  // namespace

int main(int argc, char** argv) {
  const double seconds = argc > 1 ? std::atof(argv[1]) : 0.2;
  std::vector<std::jthread> threads;
  for (void (*action)() : {load, iterate, throw_and_catch, cancel}) {
    threads.emplace_back([=] {
      while (thread_cpu_seconds() < seconds) action();
    });
  }
  threads.clear();
  std::puts("done");
}
