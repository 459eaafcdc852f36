// The names of things in the store and in a node's spool:
//
//   STORE/USER/DATE/JOB/STEP.NODE.START.jwk
//   STORE/USER/binaries/BUILD_ID
//   STORE/USER/cubins/CONTENT_ID
//   STORE/USER/nightly/DATE/USER.JOB
//   SPOOL/jobwake-UID/JOB.STEP.NODE.START.jwk
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "lib/recording/owned_directory.hpp"
#include "lib/recording/step_records.hpp"

namespace jobwake {

constexpr std::string_view recording_extension = ".jwk";
constexpr std::string_view inventory_extension = ".inventory";
constexpr size_t max_inventory_bytes = 1 << 20;

std::string store_file_name(const Step& step);

/// Writes or replaces the step's file in the calling user's part of the store, and returns its path.
fs::path put_in_store(const fs::path& store, const Step& step, std::string_view bytes);

/// As in 2026-03-31.
std::string utc_date(uint64_t unix_us);
bool is_date(std::string_view directory_name);

/// Whether `put_in_store` would have chosen that date and job directory.
bool is_filed_rightly(const Step& step, const fs::path& job_directory_path);

/// The file that `put_in_store` wrote. Throws if there is none.
OpenFile open_in_store(const fs::path& store, const Step& step);

/// The calling user's part of the store.
OwnedDirectory open_user_directory(const fs::path& store);

/// Where the calling user's own binaries are kept.
OwnedDirectory open_binaries(const fs::path& store);
/// The same, for the owner of a recording in a store.
fs::path binaries_directory_of(const fs::path& recording);

/// Likewise for cubins.
OwnedDirectory open_cubins(const fs::path& store);
fs::path cubins_directory_of(const fs::path& recording);

/// Where the calling user's nightly reports keep their summaries of jobs.
OwnedDirectory open_summaries(const fs::path& store);

/// The calling user's part of a node's spool.
OwnedDirectory open_spool(const fs::path& spool);
/// With those that it had while others held its name.
std::vector<OwnedDirectory> open_all_spools(const fs::path& spool);
std::string spool_file_name(const Step& step);
bool is_spool_file_of(std::string_view name, std::string_view node);

/// What a directory of the store says of its job without any file being opened.
struct JobDirectoryName {
  std::string job;     ///< As squeue prints it.
  std::string job_id;  ///< The plain number, which differs for array tasks and heterogeneous components.
};
JobDirectoryName parse_job_directory(std::string_view name);

/// A directory's name before it stepped around a taken one.
std::string_view intended_name(std::string_view name);

/// The name of a user's directory in the store.
std::string user_directory_name(uid_t user);

/// What the name of a file in the store says. A pack's says neither.
bool is_named_for_step(std::string_view name, std::string_view step);
std::optional<uint64_t> start_in_name(std::string_view name);

}  // namespace jobwake
