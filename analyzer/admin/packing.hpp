// Packs the files of a finished job's directory into one.
#pragma once

#include "analyzer/admin/holdings.hpp"

namespace jobwake {

struct PackPlan {
  std::vector<NodeRecording> members;  ///< Loose, or packed before.
  std::vector<StoredFile> loose;
  std::optional<StoredFile> old_pack;
};

/// Empty if there is nothing to pack, or if the pack's name is taken by a file that must stay: a damaged
/// pack, or a file that is not ours.
std::optional<PackPlan> plan_packing(const Sifted& directory);

/// The files must be the caller's own. The pack is on disk before any of them goes, and until then readers
/// prefer the loose file, so a kill at any time loses nothing.
/// False if another prune is at work there.
bool pack_directory(const fs::path& store, const PackPlan& plan);

}  // namespace jobwake
