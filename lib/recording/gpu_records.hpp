// The records of a step's GPUs, of its code for them, and of what the tracer saw run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jobwake {

/// A module's entries of one kind and architecture.
struct GpuCodeCount {
  std::string kind;  ///< cubin, ptx, lto_ir, amd or other.
  std::string arch;
  uint32_t count = 0;
  uint64_t size_bytes = 0;  ///< Unpacked.
  uint32_t without_code =
      0;  ///< Of a vendor's cubins, those that a linker has added with no function in them.

  static void fields(auto& self, auto&& field) {
    field(1, self.kind);
    field(2, self.arch);
    field(3, self.count);
    field(4, self.size_bytes);
    field(5, self.without_code);
  }
};

/// Machine code in the store.
struct KeptCubin {
  std::string id;  ///< Its file's name.
  std::string kind;
  std::string arch;
  std::string source;
  uint64_t size_bytes = 0;
  bool debug = false;  ///< Built with -G.

  static void fields(auto& self, auto&& field) {
    field(1, self.id);
    field(2, self.kind);
    field(3, self.arch);
    field(4, self.source);
    field(5, self.size_bytes);
    field(6, self.debug);
  }
};

/// A loaded file with GPU code.
struct GpuModule {
  uint32_t id = 0;  ///< As a `Module`.
  std::string path;
  std::string build_id;
  bool vendor = false;  ///< Its cubins are not kept.
  bool read = false;    ///< False while its inventory is still to come.
  std::vector<GpuCodeCount> inventory;
  std::vector<KeptCubin> cubins;

  static void fields(auto& self, auto&& field) {
    field(1, self.id);
    field(2, self.path);
    field(3, self.build_id);
    field(4, self.vendor);
    field(5, self.read);
    field(6, self.inventory);
    field(7, self.cubins);
  }
};

/// A GPU of the step's. Its use is that of the whole device.
struct GpuDevice {
  uint32_t index = 0;  ///< Slurm's number for it on the node, or else NVML's.
  std::string uuid;    ///< Empty, as is all that follows `allocated`, if NVML has not described it.
  bool allocated = false;
  std::string name;
  std::string arch;
  uint64_t memory_bytes = 0;
  bool used_by_job = false;  ///< One of the step's processes had a context on it.
  uint64_t observed_us = 0;  ///< The time for which its use is known.
  uint64_t busy_us = 0;      ///< The part of that in which a kernel ran.
  uint64_t bucket_us = 0;    ///< The width of the next two's buckets, from the step's start.
  std::vector<uint32_t> busy_percent;
  std::vector<uint32_t> memory_mib;  ///< The highest seen.

  static void fields(auto& self, auto&& field) {
    field(1, self.index);
    field(2, self.uuid);
    field(3, self.allocated);
    field(4, self.name);
    field(5, self.arch);
    field(6, self.memory_bytes);
    field(7, self.used_by_job);
    field(8, self.observed_us);
    field(9, self.busy_us);
    field(10, self.bucket_us);
    field(11, self.busy_percent);
    field(12, self.memory_mib);
  }
};

/// A kernel's symbol, or the words for a copy.
struct GpuName {
  uint32_t id = 0;
  std::string text;

  static void fields(auto& self, auto&& field) {
    field(1, self.id);
    field(2, self.text);
  }
};

/// Running totals of one kernel, or one kind of copy, from one call path of one rank.
struct GpuWork {
  enum class Kind : uint8_t { kernel, copy };

  uint32_t id = 0;
  uint32_t rank = 0;
  uint32_t path = 0;
  Kind kind = Kind::kernel;
  uint32_t name = 0;
  bool in_graph = false;
  uint64_t count = 0;
  uint64_t time_ns = 0;
  uint64_t bytes = 0;

  static void fields(auto& self, auto&& field) {
    field(1, self.id);
    field(2, self.rank);
    field(3, self.path);
    field(4, self.kind);
    field(5, self.name);
    field(6, self.in_graph);
    field(7, self.count);
    field(8, self.time_ns);
    field(9, self.bytes);
  }
};

}  // namespace jobwake
