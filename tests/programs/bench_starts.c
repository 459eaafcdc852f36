/* bench_starts COUNT [PROGRAM]: forks that many children in turn. Each runs the program, or exits at once. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
  for (long left = argc > 1 ? atol(argv[1]) : 0; left > 0; left--) {
    if (fork() == 0) _exit(argc > 2 ? execv(argv[2], argv + 2) : 0);
    wait(NULL);
  }
  return 0;
}
