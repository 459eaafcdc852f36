// Arguments in the form that exec takes.
#pragma once

#include <string>
#include <vector>

namespace jobwake {

/// Ends with a null pointer. Valid as long as `words`.
inline std::vector<char*> argument_pointers(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

}  // namespace jobwake
