#include "lib/sys/user.hpp"

#include <grp.h>
#include <pwd.h>

#include <optional>
#include <vector>

#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

template <class Value>
std::optional<Value> password_field(uid_t user, auto field) {
  std::vector<char> buffer(65536);
  passwd entry{};
  passwd* found = nullptr;
  ::getpwuid_r(user, &entry, buffer.data(), buffer.size(), &found);
  return found ? std::optional<Value>(entry.*field) : std::nullopt;
}

}  // namespace

std::string user_name(uid_t user) {
  return password_field<std::string>(user, &passwd::pw_name).value_or(std::to_string(user));
}

std::string home_directory(uid_t user) {
  return password_field<std::string>(user, &passwd::pw_dir).value_or("");
}

gid_t primary_group(uid_t user) {
  const auto group = password_field<gid_t>(user, &passwd::pw_gid);
  if (!group) fail("user {} is unknown here", user);
  return *group;
}

std::string group_name(gid_t group) {
  const struct group* entry = ::getgrgid(group);
  return entry ? entry->gr_name : std::to_string(group);
}

gid_t group_named(const std::string& name) {
  if (const group* entry = ::getgrnam(name.c_str())) return entry->gr_gid;
  const auto number = parse_number<gid_t>(name);
  if (!number) fail("there is no group '{}'", name);
  return *number;
}

}  // namespace jobwake
