/* Built twice, with WORK as a_work and as b_work, into libraries of the same layout. */
#include "burn.h"

KEEP void WORK(double seconds) {
  burn(seconds);
  sink += 1;
}
