/* Programs that leave the rank library little room, or none. Each prints what it sees, which must not change
   when it is profiled. Usage: tight_fits STEP... The steps run in turn; `exec` takes the rest as a command.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Needs no system call but write. */
static void say(const char* what, long number) {
  char line[128];
  const int size = snprintf(line, sizeof line, "%s %ld\n", what, number);
  if (write(1, line, (size_t)size) != size) _exit(90);
}

/* Memory and threads */

static void take_mib(long mib) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
  say("mapped", mmap(NULL, (size_t)mib << 20, PROT_READ | PROT_WRITE, flags, -1, 0) != MAP_FAILED);
}
static void lock(long flags) { say("mlockall", mlockall((int)flags) == 0 ? 0 : errno); }

static pthread_barrier_t thread_started;
static void* stay(void* unused) {
  pthread_barrier_wait(&thread_started);
  for (;;) pause();
  return unused;
}
static void start_threads(long count) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 64 << 10);
  pthread_barrier_init(&thread_started, NULL, 2);
  long started = 0;
  for (pthread_t thread; started < count && pthread_create(&thread, &small, stay, NULL) == 0; started++)
    pthread_barrier_wait(&thread_started);
  say("threads", started);
}

static void show_status(const char* key) {
  FILE* status = fopen("/proc/self/status", "r");
  for (char line[256]; fgets(line, sizeof line, status);) {
    if (strncmp(line, key, strlen(key)) == 0) say(key, atol(line + strlen(key)));
  }
  fclose(status);
}
static void show_locked(long unused) { show_status("VmLck:"); }
static void show_resident(long unused) { show_status("VmRSS:"); }
static void show_mappings(long unused) {
  FILE* maps = fopen("/proc/self/maps", "r");
  long count = 0;
  for (int c = 0; (c = getc(maps)) != EOF;) count += c == '\n';
  fclose(maps);
  say("mappings:", count);
}

/* Seccomp */

enum Way { by_prctl, by_syscall, by_libseccomp, by_instruction };

static long seccomp_instruction(const struct sock_fprog* filter) {
  long result = SYS_seccomp;
  __asm__ volatile("syscall"
                   : "+a"(result)
                   : "D"(SECCOMP_SET_MODE_FILTER), "S"(0), "d"(filter)
                   : "rcx", "r11", "memory");
  return result;
}

static int install_by_libseccomp(const int* calls, size_t count, uint32_t listed, uint32_t others) {
#ifdef WITHOUT_LOADER
  return -1;
#else
  void* library = dlopen("libseccomp.so.2", RTLD_NOW);
  if (!library) return -1;
  void* (*init)(uint32_t) = dlsym(library, "seccomp_init");
  int (*add_rule)(void*, uint32_t, int, unsigned, ...) = dlsym(library, "seccomp_rule_add");
  int (*load)(void*) = dlsym(library, "seccomp_load");
  void* context = init(others);
  for (size_t i = 0; i < count; i++) add_rule(context, listed, calls[i], 0);
  return load(context);
#endif
}

static void install(long way, const int* calls, size_t count, uint32_t listed, uint32_t others) {
  struct sock_filter rules[128] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
  unsigned short size = 1;
  for (size_t i = 0; i < count; i++) {
    rules[size++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i], 0, 1);
    rules[size++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, listed);
  }
  rules[size++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, others);
  const struct sock_fprog filter = {size, rules};
  long result = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (way == by_prctl) result = prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
  if (way == by_syscall)
    result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter);
  if (way == by_libseccomp) result = install_by_libseccomp(calls, count, listed, others);
  if (way == by_instruction) result = seccomp_instruction(&filter);
  if (result != 0) _exit(91);
}

/* Allows what the dynamic linker, libc and the steps here need, and kills for all else. */
static void allow_few(long way) {
  static const int calls[] = {SYS_access,          SYS_arch_prctl,     SYS_brk,          SYS_clock_gettime,
                              SYS_clock_nanosleep, SYS_clone,          SYS_clone3,       SYS_close,
                              SYS_execve,          SYS_exit,           SYS_exit_group,   SYS_fstat,
                              SYS_futex,           SYS_getrandom,      SYS_madvise,      SYS_mmap,
                              SYS_mprotect,        SYS_munmap,         SYS_newfstatat,   SYS_openat,
                              SYS_pread64,         SYS_prlimit64,      SYS_read,         SYS_rseq,
                              SYS_rt_sigaction,    SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_set_robust_list,
                              SYS_set_tid_address, SYS_wait4,          SYS_write};
  install(way, calls, COUNT(calls), SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
}
/* As container runtimes do. */
static void refuse_few(long way) {
  static const int calls[] = {SYS_kexec_load, SYS_mount, SYS_ptrace};
  install(way, calls, COUNT(calls), SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ALLOW);
}
static void kill_for(long call) {
  const int calls[] = {(int)call};
  install(by_prctl, calls, 1, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW);
}
/* Strict mode has no exit_group, and no clock. */
static void finish_strictly(long unused) {
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0) _exit(91);
  for (long i = 0; i < 30000000; i++) sink = sink * 1.0000000001;
  say("strict", 1);
  syscall(SYS_exit, 0);
}

/* What a program goes on to do */

KEEP static void work(long milliseconds) { burn((double)milliseconds / 1000); }
static void* work_in_thread(void* unused) {
  work(30);
  return unused;
}
static void run_thread(long unused) {
  pthread_t thread;
  say("thread", pthread_create(&thread, NULL, work_in_thread, NULL) || pthread_join(thread, NULL));
}
static void run_fork(long code) {
  int status = 0;
  if (fork() == 0) exit((int)code);
  wait(&status);
  say("fork", status);
}
static void await_file(long unused) {
  while (access("go", F_OK) != 0) usleep(10000);
}
static void leave(long code) { exit((int)code); }

static int* volatile nowhere;
KEEP static void crash(long unused) { *nowhere = 1; } /* crash */

KEEP static void descend(long level) {
  if (level != (long)sink - 2) descend(level + 1);
  sink += 0;
}
static void* overflow(void* unused) {
  descend(0);
  return unused;
}
static void overflow_in_thread(long unused) {
  pthread_t thread;
  pthread_create(&thread, NULL, overflow, NULL);
  pthread_join(thread, NULL);
}

/* The page becomes writable once the file `go` exists. */
static void* mend_page(void* page) {
  await_file(0);
  say("mended", mprotect(page, 1, PROT_READ | PROT_WRITE));
  return NULL;
}
static void fault_that_goes_away(long unused) {
  char* page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_t thread;
  pthread_create(&thread, NULL, mend_page, page);
  *(volatile char*)page = 1;
}

static void print_as_mpich(long unused) {
  fputs("Abort(1) on node 0 (rank 0 in comm 0): as the log has it\n", stderr);
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(long);
  } steps[] = {{"take", take_mib},
               {"lock", lock},
               {"threads", start_threads},
               {"locked", show_locked},
               {"resident", show_resident},
               {"mappings", show_mappings},
               {"allow_few", allow_few},
               {"refuse_few", refuse_few},
               {"kill_for", kill_for},
               {"strict", finish_strictly},
               {"work", work},
               {"thread", run_thread},
               {"fork", run_fork},
               {"await", await_file},
               {"exit", leave},
               {"crash", crash},
               {"overflow_in_thread", overflow_in_thread},
               {"fault_that_goes_away", fault_that_goes_away},
               {"print_as_mpich", print_as_mpich}};
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "exec") == 0) return execv(argv[i + 1], argv + i + 1);
    const size_t length = strcspn(argv[i], "=");
    size_t step = 0;
    while (step < COUNT(steps) &&
           (strncmp(argv[i], steps[step].name, length) != 0 || steps[step].name[length]))
      step++;
    if (step == COUNT(steps)) return 92;
    steps[step].run(argv[i][length] ? atol(argv[i] + length + 1) : 0);
  }
  return 0;
}
