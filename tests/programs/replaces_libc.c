/* Defines names of libc's for its own ends, as a program or as one of its libraries. None of its functions
   expects a call, and each says so if it gets one. */
#include <stddef.h>

long write(int fd, const void* bytes, size_t size);

#define UNEXPECTED(name)                                     \
  int name(void) {                                           \
    static const char text[] = "someone called " #name "\n"; \
    return (int)write(1, text, sizeof text - 1);             \
  }

UNEXPECTED(dl_iterate_phdr)
UNEXPECTED(dlsym)
UNEXPECTED(getenv)
UNEXPECTED(on_exit)
UNEXPECTED(pthread_key_create)
UNEXPECTED(pthread_setspecific)
UNEXPECTED(__register_atfork)

const char* environ = "production";
