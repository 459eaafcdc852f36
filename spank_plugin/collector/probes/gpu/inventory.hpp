// What is recorded of one loaded file's GPU code.
#pragma once

#include <functional>

#include "lib/recording/gpu_records.hpp"
#include "spank_plugin/collector/unwind/code_module.hpp"

namespace jobwake {

/// A library without which no process can use a GPU.
bool is_gpu_driver(std::string_view path);
/// A library of a GPU's maker or of a framework, which every job has alike and which unpacks to gigabytes.
bool is_vendor_library(std::string_view path);
/// By its sections and imports. To search all data of all files would slow down jobs that have no GPU.
bool may_have_gpu_code(const CodeModule& module);

using CubinSink = std::function<void(const std::string& id, const std::string& bytes)>;

/// Fills in the record from the file. Of a module that is no vendor's, it passes the machine code to `keep`,
/// in the order of the file and up to `max_bytes`. Gives what went wrong.
std::vector<std::string> take_inventory(std::string_view file, GpuModule& record, uint64_t max_bytes,
                                        const CubinSink& keep);

}  // namespace jobwake
