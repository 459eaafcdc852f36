// libFuzzer's entry point, for the parser that the variable PARSER names.

#include "lib/sys/text.hpp"
#include "tests/fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const std::string parser = jobwake::environment_value("PARSER");
  jobwake::test::feed_parser(parser, {data, size});
  return 0;
}
