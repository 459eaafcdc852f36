// Carries recordings from many nodes through one srun, which keeps short lines whole but mixes them.
#pragma once

#include <map>

#include <string>
#include <vector>

namespace jobwake {

/// A node's whole answer.
std::string relay_lines(const std::string& node, const std::vector<std::string>& recordings);

class RelayReader {
 public:
  /// `output` is all that has come so far; only what is new in it is read.
  void read(std::string_view output);

  /// The recordings of each node whose answer is complete.
  const std::map<std::string, std::vector<std::string>>& answers() const { return complete_; }

 private:
  size_t position_ = 0;
  std::map<std::string, std::vector<std::string>> partial_;
  std::map<std::string, std::vector<std::string>> complete_;
};

}  // namespace jobwake
