// Reads what is readable of a recording, which is untrusted input.
#pragma once

#include <string>
#include <string_view>

#include "lib/recording/recording.hpp"
#include "lib/sys/file.hpp"

namespace jobwake {

constexpr size_t max_recording_bytes = size_t{256} << 20;

/// `histories` adds the threads' sightings to the core, and `everything` the timelines too.
enum class Detail { core, histories, everything };

struct ReadRecording {
  Recording recording;  ///< Settled; see merge.hpp.
  size_t damaged_bytes = 0;
  bool cut_off = false;
};

/// Throws, with `name` in the message, if the bytes are no recording or exceed a limit.
ReadRecording decode_recording(std::string_view bytes, const std::string& name,
                               Detail detail = Detail::everything);

/// Throws if it is too large.
void check_recording_size(uint64_t size_bytes, const fs::path& name);

ReadRecording read_recording(const OpenFile& file, const fs::path& name, Detail detail = Detail::everything);

/// The records of the first frame only: from the step to the failures. If that frame is
/// damaged, reads the whole file for them.
Recording read_recording_head(const Fd& fd, uint64_t offset, uint64_t size_bytes, const fs::path& name);

}  // namespace jobwake
