/* A mock of an MPI library and of its message queue library in one file. The latter notes what it was given,
   and then hangs, or crashes if the file's name says so. Preloaded, it makes any program look like an MPI
   program. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char MPIR_dll_name[4096];

int PMPI_Comm_rank(void) { return 0; }

__attribute__((constructor)) static void name_self(void) {
  Dl_info self;
  if (dladdr(MPIR_dll_name, &self)) snprintf(MPIR_dll_name, sizeof MPIR_dll_name, "%s", self.dli_fname);
}

void mqs_setup_basic_callbacks(void) {
  char path[sizeof MPIR_dll_name + 16];
  puts("this must not reach the collector");
  fflush(stdout);
  snprintf(path, sizeof path, "%s.seen", MPIR_dll_name);
  int open_files = 0;
  for (int fd = 0; fd < 4096; fd++) open_files += fcntl(fd, F_GETFD) == 0;
  FILE* seen = fopen(path, "w");
  if (seen) {
    fprintf(seen, "user %u, %d inherited files", geteuid(), open_files);
    fclose(seen);
  }
  if (strstr(MPIR_dll_name, "crash")) abort();
  for (;;) pause();
}
