// The collector maps the job's files, and their pages can vanish: a file is cut short by `cp`, an image's
// FUSE server ends with its container, or a file server forgets a file.
#pragma once

#include <string_view>

namespace jobwake {

/// From now on such a page reads as zeros, and does not end this process by SIGBUS. Call it before any thread
/// starts.
void read_lost_pages_as_zeros();

/// False if none of these mapped bytes have been replaced so.
bool may_have_lost_pages(std::string_view bytes);

}  // namespace jobwake
