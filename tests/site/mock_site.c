// A preloaded mock of what a site has and a test machine lacks. Each variable turns one part on:
//
//   MOCK_LOCKS=nfs|none      flock refuses an exclusive lock on a read-only descriptor, or any lock
//   MOCK_SQUASH=1            the file system takes root for nobody
//   MOCK_QUOTA="LIMIT USED"  the user's quota, in KiB
//   MOCK_CLOCK=SECONDS       is added to the time of day
//   MOCK_AT_OPEN=N           runs MOCK_COMMAND before the Nth opening of a recording
//   MOCK_AT_SYNC=1           runs it before the first fsync

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/fsuid.h>
#include <sys/quota.h>
#include <time.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))

enum { nobody = 65534, quotactl_fd_call = 443 };

static long setting(const char* name) {
  const char* text = getenv(name);
  return text ? strtol(text, NULL, 10) : 0;
}

static void run_command(void) {
  unsetenv("LD_PRELOAD");
  if (system("eval \"$MOCK_COMMAND\"") != 0) abort();
}

__attribute__((constructor)) static void squash(void) {
  if (setting("MOCK_SQUASH") && geteuid() == 0) setfsuid(nobody);
}

int flock(int fd, int operation) {
  const char* locks = getenv("MOCK_LOCKS");
  const int read_only = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
  const int has_none = locks && strcmp(locks, "none") == 0;
  if (!has_none && !(locks && read_only && (operation & LOCK_EX))) return NEXT(flock)(fd, operation);
  errno = has_none ? ENOLCK : EBADF;
  return -1;
}

long syscall(long number, ...) {
  long values[6];
  va_list list;
  va_start(list, number);
  for (int i = 0; i < 6; ++i) values[i] = va_arg(list, long);
  va_end(list);
  const char* quota = getenv("MOCK_QUOTA");
  if (!quota || number != quotactl_fd_call || (values[1] & SUBCMDMASK) != USRQUOTA)
    return NEXT(syscall)(number, values[0], values[1], values[2], values[3], values[4], values[5]);
  char* rest = NULL;
  struct dqblk* answer = (struct dqblk*)values[3];
  answer->dqb_bhardlimit = strtoul(quota, &rest, 10);
  answer->dqb_curspace = strtoul(rest, NULL, 10) * 1024;
  return 0;
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  const int result = NEXT(clock_gettime)(clock, time);
  if (clock == CLOCK_REALTIME) time->tv_sec += setting("MOCK_CLOCK");
  return result;
}

int open(const char* path, int flags, ...) {
  static long recordings = 0;
  va_list list;
  va_start(list, flags);
  const mode_t mode = va_arg(list, mode_t);
  va_end(list);
  if (strstr(path, ".jwk") && __atomic_add_fetch(&recordings, 1, __ATOMIC_SEQ_CST) == setting("MOCK_AT_OPEN"))
    run_command();
  return NEXT(open)(path, flags, mode);
}

int fsync(int fd) {
  static int syncs = 0;
  if (++syncs == setting("MOCK_AT_SYNC")) run_command();
  return NEXT(fsync)(fd);
}
