// The recorder's part for GPUs: it keeps their records, and knows which have changed.
#pragma once

#include "spank_plugin/collector/record/path_table.hpp"

namespace jobwake {

class GpuLog {
 public:
  void set_module(GpuModule module) { modules_.change(module.id) = std::move(module); }
  void set_device(GpuDevice device) { devices_.change(device.index) = std::move(device); }
  const std::map<uint32_t, GpuDevice>& devices() const { return devices_.records; }
  void add_traced_cubin(KeptCubin cubin) { cubins_.change(cubin.id) = std::move(cubin); }

  /// 0 if there are too many.
  uint32_t name_id(const std::string& name);
  /// Adds its amounts to those with the same rank, path and name. False if there are too many of those.
  bool add_work(const GpuWork& work);

  void write(Recording& recording, Extent extent);

 private:
  template <class Key, class Record>
  struct Table {
    std::map<Key, Record> records;
    std::set<Key> changed;

    Record& change(const Key& key) {
      changed.insert(key);
      return records[key];
    }
    void write(std::vector<Record>& out, Extent extent) {
      if (extent == Extent::everything) {
        for (const auto& [key, record] : records) out.push_back(record);
      } else {
        for (const Key& key : changed) out.push_back(records[key]);
      }
      changed.clear();
    }
  };

  Table<uint32_t, GpuModule> modules_;
  Table<uint32_t, GpuDevice> devices_;
  Table<std::string, KeptCubin> cubins_;
  Table<std::string, GpuName> names_;
  Table<std::tuple<uint32_t, uint32_t, uint32_t, bool>, GpuWork> work_;
};

}  // namespace jobwake
