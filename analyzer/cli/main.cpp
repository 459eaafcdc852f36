#include "analyzer/cli/command_line.hpp"

int main(int argc, char** argv) { return jobwake::run_command_line(argc, argv); }
