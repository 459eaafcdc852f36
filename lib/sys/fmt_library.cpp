// The compiled part of {fmt}, from its headers. Made in every folder, it would take a third of the build's
// time.

#define FMT_HEADER_ONLY
#include <fmt/format.h>
