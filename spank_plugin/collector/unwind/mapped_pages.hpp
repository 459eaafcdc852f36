// Tells when to unmap the pages that have been read of the job's files. Each new address has the kernel map
// up to megabytes of tables, names and code, and PyTorch has 100 MiB of them. Thread-safe.
#pragma once

namespace jobwake {

/// Since the last call of the next.
bool has_mapped_many_pages();
void note_all_pages_released();

}  // namespace jobwake
