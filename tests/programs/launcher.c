// launcher [--root=DIRECTORY] COMMAND...: runs the command, in that root if there is one. It is linked
// statically.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int count, char** words) {
  static const char option[] = "--root=";
  if (count < 2) return 2;
  char** command = words + 1;
  if (strncmp(*command, option, strlen(option)) == 0) {
    if (chroot(*command + strlen(option)) != 0 || chdir("/") != 0) {
      perror("chroot");
      return 1;
    }
    ++command;
  }
  execvp(*command, command);
  perror(*command);
  return 127;
}
