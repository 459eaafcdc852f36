// Packs the files of a finished job's directory into one.
#pragma once

#include "analyzer/jobs/runs.hpp"

namespace jobwake {

/// `files` are all that is readable there, loose or packed before, and the caller's own. The pack is on disk
/// before any of them goes, and until then readers prefer the loose file, so a kill at any time loses
/// nothing.
void pack_directory(const fs::path& store, const std::vector<NodeRecording>& files);

}  // namespace jobwake
