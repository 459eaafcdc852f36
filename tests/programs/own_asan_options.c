/* For a program with AddressSanitizer. */
const char* __asan_default_options(void) { return "detect_leaks=0"; }
const char* __lsan_default_options(void) { return ""; }
const char* __ubsan_default_options(void) { return ""; }
