// How kernels and inventories are written, in the report and in `jobwake cubins`.
#pragma once

#include "analyzer/format/json.hpp"
#include "analyzer/gpu/kernels.hpp"
#include "lib/recording/gpu_records.hpp"

namespace jobwake {

/// FILE:LINE without the directory; empty if unknown.
std::string kernel_place_text(const Kernel& kernel);
/// A question mark if unknown.
std::string number_text(std::optional<uint32_t> number);
/// A row for each module: its counts of machine code and of PTX, with their architectures.
std::string inventory_table(const std::vector<GpuModule>& modules);

/// Adds what a cubin says of the kernel, all null if that is not known.
void add_kernel_needs(Json& object, const Kernel* kernel);
Json modules_json(const std::vector<GpuModule>& modules);

}  // namespace jobwake
