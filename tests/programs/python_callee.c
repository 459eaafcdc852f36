/* The native side of split.py. */
#include "burn.h"

KEEP void left_work(int microseconds) {
  burn(microseconds / 1e6);
  sink += 1;
}

KEEP void right_work(int microseconds) {
  burn(microseconds / 1e6);
  sink += 2;
}

KEEP void call_back(void (*function)(void)) {
  function();
  sink += 3;
}
