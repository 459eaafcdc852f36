#include "analyzer/cli/command_line.hpp"
#include "lib/sys/standard_streams.hpp"

int main(int argc, char** argv) {
  jobwake::reserve_standard_descriptors();
  return jobwake::run_command_line(argc, argv);
}
