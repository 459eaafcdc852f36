#include "lib/sys/user.hpp"

#include <pwd.h>

#include <vector>

namespace jobwake {
namespace {

std::string password_field(uid_t user, char* passwd::*field) {
  std::vector<char> buffer(65536);
  passwd entry{};
  passwd* found = nullptr;
  ::getpwuid_r(user, &entry, buffer.data(), buffer.size(), &found);
  return found ? entry.*field : "";
}

}  // namespace

std::string user_name(uid_t user) {
  const std::string name = password_field(user, &passwd::pw_name);
  return name.empty() ? std::to_string(user) : name;
}

std::string home_directory(uid_t user) { return password_field(user, &passwd::pw_dir); }

}  // namespace jobwake
