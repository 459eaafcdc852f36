#include "analyzer/cubins/listing.hpp"

#include <fcntl.h>

#include "analyzer/gpu/job_code.hpp"
#include "lib/gpu_code/find.hpp"
#include "lib/recording/store.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/whole_file.hpp"

namespace jobwake {
namespace {

/// Reads the kernels of a listing's entries and writes their files, as far as that is asked for.
class Opener {
 public:
  Opener(const ListingOptions& options, Listing& listing) : options_(options), listing_(listing) {
    std::error_code error;
    if (!options.extract_to.empty()) fs::create_directories(options.extract_to, error);
    if (error) fail("cannot create {}: {}", options.extract_to.native(), error.message());
  }

  /// `read` gives the bytes.
  void add(ListedCode code, std::string_view file, const auto& read) {
    const GpuEntry& entry = code.entry;
    const bool machine_code = is_machine_code(kind_name(entry.kind));
    const size_t number = machine_code ? ++machine_codes_ : ++other_codes_[entry.kind];
    const bool extract = !options_.extract_to.empty() && (machine_code || entry.kind == GpuCodeKind::ptx);
    const bool with_kernels = options_.kernels && machine_code;
    const auto attempt = [&](const auto& action) {
      try {
        action();
        return true;
      } catch (const std::runtime_error& error) {
        listing_.problems.push_back(fmt::format("{} {} ({}) cannot be read: {}",
                                                machine_code ? "cubin" : "PTX entry", number, entry.arch,
                                                error.what()));
        return false;
      }
    };
    std::string bytes;
    if ((extract || with_kernels) && entry.packing != Packing::obfuscated &&
        attempt([&] { bytes = read(); })) {
      if (extract) code.extracted = write(file_name(file, number, entry), bytes);
      if (with_kernels) attempt([&] { code.kernels = read_kernels(std::move(bytes)); });
    }
    code.entry.payload = {};
    listing_.codes.push_back(std::move(code));
  }

 private:
  static std::string file_name(std::string_view file, size_t number, const GpuEntry& entry) {
    std::string name = fmt::format("{:.100}.{}.{:.40}.{}", fs::path(file).stem().native(), number, entry.arch,
                                   entry.kind == GpuCodeKind::amd ? "hsaco" : kind_name(entry.kind));
    for (char& c : name) {
      if (!std::isalnum(static_cast<unsigned char>(c)) &&
          std::string_view("._+-").find(c) == std::string::npos)
        c = '_';
    }
    return name;
  }

  /// A file that is there already is never changed.
  fs::path write(const std::string& name, std::string_view bytes) const {
    fs::path path = options_.extract_to / name;
    std::error_code ignored;
    if (fs::exists(fs::symlink_status(path, ignored))) {
      const OpenFile old = open_regular(path);
      if (static_cast<size_t>(old.status.st_size) != bytes.size() ||
          read_all(old.fd, bytes.size(), path) != bytes)
        fail("{} exists with other content; extract to another directory", path.native());
      return path;
    }
    WholeFile file(path);
    file.write(bytes);
    file.finish();
    return path;
  }

  const ListingOptions& options_;
  Listing& listing_;
  size_t machine_codes_ = 0;
  std::map<GpuCodeKind, size_t> other_codes_;
};

Listing list_file(const fs::path& path, const ListingOptions& options) {
  const OpenFile file = open_regular(path);
  const auto size = static_cast<size_t>(file.status.st_size);
  if (size == 0) fail("{} is empty", path.native());
  const MappedMemory mapping = map_for_reading(file.fd, size);
  if (!mapping) fail_errno("cannot read {}", path.native());
  const std::string_view bytes(reinterpret_cast<const char*>(mapping.get()), size);
  if (bytes.starts_with("!<thin>"))
    fail("{} is a thin archive, which holds no code; name its members", path.native());
  FoundGpuCode found = find_gpu_code(bytes, Origin::mapped_file);
  if (!found.known_format) fail("{} is no program, library, object, archive, fatbin or cubin", path.native());

  Listing listing{.title = path, .problems = std::move(found.problems)};
  listing.codes.reserve(found.entries.size());
  Opener opener(options, listing);
  for (const GpuEntry& entry : found.entries) {
    opener.add({.entry = entry, .packed_bytes = entry.payload.size()}, path.native(), [&] {
      std::string unpacked = unpack(entry);
      drop_pages(bytes);
      return unpacked;
    });
  }
  return listing;
}

Listing list_job(const FoundJob& job, const ListingOptions& options) {
  const std::string& name = job.run.files.front().step.job;
  Listing listing{.title = "Job " + (job.array_tasks.empty() ? without_component(name) : leading_id(name)),
                  .of_job = true};
  JobGpuCode code;
  for (const Run& run : job.array_tasks.empty() ? std::span(&job.run, 1) : job.array_tasks) {
    listing.problems.insert(listing.problems.end(), run.unreadable.begin(), run.unreadable.end());
    for (const NodeRecording& file : run.files) {
      try {
        const ReadRecording read = file.read(Detail::core);
        if (read.cut_off || read.damaged_bytes > 0)
          listing.problems.push_back(fmt::format("{} is truncated or damaged", file.path.native()));
        code.add(read.recording, file.path, file.owner);
      } catch (const std::runtime_error& error) {
        listing.problems.emplace_back(error.what());
      }
    }
  }
  listing.modules = code.modules();
  listing.notes = code.gaps();
  Opener opener(options, listing);
  for (const JobCubin& cubin : code.cubins()) {
    const KeptCubin& kept = cubin.kept;
    opener.add({.entry = {.kind = kept.kind == "amd" ? GpuCodeKind::amd : GpuCodeKind::cubin,
                          .debug = kept.debug,
                          .arch = kept.arch,
                          .source = kept.source,
                          .size_bytes = kept.size_bytes},
                .id = kept.id,
                .module = cubin.module,
                .traced = cubin.traced},
               cubin.module.empty() ? "traced" : cubin.module, [&] { return cubin.read(); });
  }
  return listing;
}

/// As for the other commands, a job's name goes before a file's, and a directory is one of recordings.
bool names_a_job(const std::string& operand) {
  std::error_code ignored;
  return parse_job_name(operand) || operand.ends_with(recording_extension) ||
         fs::is_directory(operand, ignored);
}

}  // namespace

Listing list_gpu_code(const JobRequest& request, const ListingOptions& options) {
  const std::string& operand = request.query.job;
  return names_a_job(operand) ? list_job(find_job(request), options) : list_file(operand, options);
}

}  // namespace jobwake
