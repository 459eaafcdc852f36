// Dies in one of the ways in which C++ programs do. Usage: deaths_cxx WAY

#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

volatile size_t huge = size_t{1} << 56;

[[gnu::noinline]] void read_mesh() { throw std::runtime_error("mesh 7 has no cells"); }  // read_mesh

[[gnu::noinline]] void allocate() { std::cout << std::vector<char>(huge).size(); }

[[gnu::noinline]] void look_up() { std::cout << std::map<int, int>{{1, 2}}.at(static_cast<int>(huge)); }

int complain() {
  try {
    read_mesh();
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
  }
  return 1;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): that is its purpose.
int main(int argc, char** argv) {
  const std::string way = argc > 1 ? argv[1] : "";
  if (way == "throws") read_mesh();
  if (way == "allocates") allocate();
  if (way == "thread") std::thread(look_up).join();
  return way == "complains" ? complain() : 0;
}
