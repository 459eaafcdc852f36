#include "lib/recording/store.hpp"

#include <fmt/format.h>

#include <cctype>
#include <ctime>

#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

/// Parts of a name come from the job's environment, which the user controls.
std::string name_part(std::string_view text) {
  constexpr size_t max_part_bytes = 64;
  std::string part(text.substr(0, max_part_bytes));
  for (char& c : part) {
    if (!std::isalnum(static_cast<unsigned char>(c)) && c != '_' && c != '+') c = '-';
  }
  return part;
}

std::string job_directory(const Step& step) {
  const bool has_second_id = step.job_id != 0 && step.job != std::to_string(step.job_id);
  return has_second_id ? fmt::format("{}={}", name_part(step.job), step.job_id) : name_part(step.job);
}

std::string spool_directory_name() { return fmt::format("jobwake-{}", ::geteuid()); }

OwnedDirectory open_job_directory(const OwnedDirectory& user, const Step& step) {
  return user.child(utc_date(step.started_unix_us)).child(job_directory(step));
}

}  // namespace

std::string store_file_name(const Step& step) {
  return fmt::format("{}.{}.{:x}{}", name_part(step.id), name_part(step.node), step.started_unix_us,
                     recording_extension);
}

OwnedDirectory open_user_directory(const fs::path& store) {
  return OwnedDirectory::under(store, user_directory_name(::geteuid()),
                               OwnedDirectory::Readers::owner_and_inherited_group);
}

std::string utc_date(uint64_t unix_us) {
  const auto seconds = static_cast<time_t>(unix_us / 1'000'000);
  tm parts{};
  ::gmtime_r(&seconds, &parts);
  return fmt::format("{}-{:02}-{:02}", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday);
}

bool is_date(std::string_view name) {
  name = intended_name(name);
  return name.size() >= 10 && name[name.size() - 3] == '-' &&
         name.find_first_not_of("0123456789-") == std::string::npos;
}

bool is_filed_rightly(const Step& step, const fs::path& job_directory_path) {
  return intended_name(job_directory_path.filename().native()) == job_directory(step) &&
         intended_name(job_directory_path.parent_path().filename().native()) ==
             utc_date(step.started_unix_us);
}

OpenFile open_in_store(const fs::path& store, const Step& step) {
  return open_job_directory(open_user_directory(store), step).open(store_file_name(step));
}

fs::path put_in_store(const fs::path& store, const Step& step, std::string_view bytes) {
  const OwnedDirectory user = open_user_directory(store);
  // Directories take room too.
  user.room().check(Content::recording, bytes.size(), user.path());
  const OwnedDirectory directory = open_job_directory(user, step);
  const std::string name = store_file_name(step);
  directory.replace(name, bytes, OwnedDirectory::Durability::on_disk);
  return directory.path() / name;
}

OwnedDirectory open_binaries(const fs::path& store) { return open_user_directory(store).child("binaries"); }

fs::path binaries_directory_of(const fs::path& recording) {
  return recording.parent_path().parent_path().parent_path() / "binaries";
}

OwnedDirectory open_cubins(const fs::path& store) { return open_user_directory(store).child("cubins"); }

fs::path cubins_directory_of(const fs::path& recording) {
  return binaries_directory_of(recording).replace_filename("cubins");
}

OwnedDirectory open_summaries(const fs::path& store) { return open_user_directory(store).child("nightly"); }

OwnedDirectory open_spool(const fs::path& spool) {
  return OwnedDirectory::under(spool, spool_directory_name(), OwnedDirectory::Readers::owner);
}

std::vector<OwnedDirectory> open_all_spools(const fs::path& spool) {
  return OwnedDirectory::all_under(spool, spool_directory_name());
}

std::string spool_file_name(const Step& step) { return name_part(step.job) + "." + store_file_name(step); }

bool is_spool_file_of(std::string_view name, std::string_view node) {
  const auto parts = split(name, '.');
  return parts.size() > 2 && parts[2] == name_part(node);
}

JobDirectoryName parse_job_directory(std::string_view name) {
  name = intended_name(name);
  const size_t equals = name.find('=');
  return {std::string(name.substr(0, equals)), std::string(name.substr(equals + 1))};
}

std::string_view intended_name(std::string_view name) { return name.substr(0, name.find('~')); }

std::string user_directory_name(uid_t user) { return name_part(user_name(user)); }

bool is_named_for_step(std::string_view name, std::string_view step) {
  return name.starts_with(name_part(step) + ".");
}

std::optional<uint64_t> start_in_name(std::string_view name) {
  const std::vector<std::string_view> parts = split(name, '.');
  return parts.size() == 4 ? parse_number<uint64_t>(parts[2], 16) : std::nullopt;
}

}  // namespace jobwake
