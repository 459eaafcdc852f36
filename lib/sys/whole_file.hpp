// A file that a user asks for. It appears whole or not at all, and until then the old one stays.
#pragma once

#include "lib/sys/file.hpp"

namespace jobwake {

/// Links are followed, and an old file keeps its mode, owner and hard links. A device, a FIFO or a descriptor
/// such as /dev/stdout is simply written to.
class WholeFile {
 public:
  explicit WholeFile(fs::path path);
  WholeFile(const WholeFile&) = delete;
  ~WholeFile();

  void write(std::string_view bytes);
  /// Without it, nothing has changed and nothing is left.
  void finish();

 private:
  /// `overwrite` is for a file that no new one can stand in for.
  enum class Way { stream, rename, overwrite };

  bool start_draft();
  bool give_draft_old_rights() const;
  void drop_draft();
  void rename_draft();
  void overwrite() const;

  fs::path path_;    ///< As the user named it.
  fs::path target_;  ///< Where its links lead.
  Way way_ = Way::stream;
  OpenFile old_;
  Fd draft_;
  fs::path draft_path_;  ///< Empty while it has no name.
  std::string held_;     ///< For `overwrite`.
};

}  // namespace jobwake
