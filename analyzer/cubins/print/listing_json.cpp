#include <fmt/format.h>

#include "analyzer/account/print/gpu_words.hpp"
#include "analyzer/cubins/print/listing_formats.hpp"
#include "analyzer/format/json.hpp"
#include "analyzer/symbols/demangle.hpp"

namespace jobwake {
namespace {

Json code_json(const ListedCode& code) {
  const GpuEntry& entry = code.entry;
  Json object;
  object["arch"] = entry.arch;
  object["kind"] = kind_name(entry.kind);
  object["size_bytes"] = entry.size_bytes;
  object["debug"] = entry.debug;
  object["source"] = or_null(entry.source);
  if (code.id.empty()) {
    object["member"] = or_null(entry.member);
    object["section"] = or_null(entry.section);
    object["offset"] = entry.offset;
    object["packing"] = packing_name(entry.packing);
    object["packed_bytes"] = code.packed_bytes;
  } else {
    object["id"] = code.id;
    object["module"] = or_null(code.module);
    object["traced"] = code.traced;
  }
  if (!code.extracted.empty()) object["path"] = code.extracted.native();
  if (!code.kernels) return object;
  Json& kernels = object["kernels"] = Json::array();
  for (const Kernel& kernel : *code.kernels) {
    kernels.push_back({{"name", demangle(kernel.symbol)}, {"symbol", kernel.symbol}, {"arch", entry.arch}});
    add_kernel_needs(kernels.back(), &kernel);
  }
  return object;
}

std::string_view list_key(GpuCodeKind kind) {
  return is_machine_code(kind_name(kind)) ? "cubins" : kind == GpuCodeKind::ptx ? "ptx" : "other";
}

}  // namespace

void write_listing_json(const Listing& listing, const TextSink& sink) {
  sink(fmt::format("{{\n \"schema\": {},\n", json_schema));
  for (const std::string_view key : {"cubins", "ptx", "other"}) {
    sink(fmt::format(" \"{}\": [", key));
    const char* separator = "\n  ";
    for (const ListedCode& code : listing.codes) {
      if (list_key(code.entry.kind) == key)
        sink(std::exchange(separator, ",\n  ") + compact_json(code_json(code)));
    }
    sink("],\n");
  }
  sink(fmt::format(" \"modules\": {},\n \"notes\": {},\n \"problems\": {}\n}}\n",
                   compact_json(modules_json(listing.modules)), compact_json(listing.notes),
                   compact_json(listing.problems)));
}

}  // namespace jobwake
