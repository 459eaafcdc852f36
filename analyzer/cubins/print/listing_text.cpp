#include <fmt/format.h>

#include <algorithm>

#include "analyzer/account/print/gpu_words.hpp"
#include "analyzer/cubins/print/listing_formats.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/format/table.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

bool is_cubin(const ListedCode& code) { return is_machine_code(kind_name(code.entry.kind)); }
bool is_ptx(const ListedCode& code) { return code.entry.kind == GpuCodeKind::ptx; }

std::string place_of(const ListedCode& code) {
  const GpuEntry& entry = code.entry;
  if (!code.id.empty())
    return code.module.empty() ? "loaded at run time" : std::string(base_name(code.module));
  return entry.member.empty() ? entry.section : entry.member + ":" + entry.section;
}

std::string remarks_on(const ListedCode& code) {
  std::vector<std::string> remarks;
  if (code.entry.packing != Packing::none) remarks.emplace_back(packing_name(code.entry.packing));
  if (code.entry.debug) remarks.emplace_back("-G");
  if (code.traced) remarks.emplace_back("ran");
  return join(remarks, ", ");
}

std::string listing_sentence(const Listing& listing) {
  const auto count_if = [&](const auto& wanted) { return std::ranges::count_if(listing.codes, wanted); };
  const size_t cubins = count_if(is_cubin);
  const size_t ptx = count_if(is_ptx);
  const size_t others = listing.codes.size() - cubins - ptx;
  std::string sentence = printable(listing.title);
  if (listing.codes.empty() && listing.modules.empty()) return sentence + " has no GPU code.\n";
  sentence += " has " + count_of(cubins, "cubin");
  if (listing.of_job)
    sentence += " in the store, and GPU code in " + count_of(listing.modules.size(), "module");
  if (ptx > 0) sentence += fmt::format(", {} PTX {}", count_text(ptx), ptx == 1 ? "entry" : "entries");
  if (others > 0) sentence += fmt::format(", {} of other intermediate code", count_of(others, "piece"));
  sentence += ".\n";
  const auto extracted = [](const ListedCode& code) { return !code.extracted.empty(); };
  if (const auto first = std::ranges::find_if(listing.codes, extracted); first != listing.codes.end())
    sentence += fmt::format("Wrote {} to {}.\n", count_of(count_if(extracted), "file"),
                            printable(first->extracted.parent_path().native()));
  return sentence;
}

std::string entry_table(const Listing& listing, const std::string& heading,
                        bool (*wanted)(const ListedCode&)) {
  Table table("rlrlll");
  table.add({heading, "for", "size", "in", "", "from"});
  size_t number = 0;
  for (const ListedCode& code : listing.codes) {
    if (!wanted(code)) continue;
    table.add({std::to_string(++number), code.entry.arch,
               bytes_text(static_cast<double>(code.entry.size_bytes)), place_of(code), remarks_on(code),
               code.entry.source});
  }
  return number == 0 ? "" : "\n" + table.text();
}

std::string kernel_table(const std::vector<Kernel>& kernels) {
  Table table("rrrrrrll");
  table.add({"registers", "shared", "local", "constant", "stack", "spills", "kernel", ""});
  for (const Kernel& kernel : kernels) {
    table.add({std::to_string(kernel.registers), std::to_string(kernel.shared_bytes),
               std::to_string(kernel.local_bytes), std::to_string(kernel.constant_bytes),
               number_text(kernel.stack_bytes), number_text(kernel.spills), short_kernel_name(kernel.symbol),
               kernel_place_text(kernel)});
  }
  return table.text();
}

}  // namespace

void write_listing_text(const Listing& listing, const TextSink& sink) {
  sink(listing_sentence(listing));
  for (const std::string& note : listing.notes) sink("Note: " + printable(note) + ".\n");
  if (!listing.modules.empty()) sink("\n" + inventory_table(listing.modules));
  sink(entry_table(listing, "cubin", is_cubin));
  sink(entry_table(listing, "PTX", is_ptx));
  size_t number = 0;
  for (const ListedCode& code : listing.codes) {
    number += is_cubin(code);
    if (!code.kernels || code.kernels->empty()) continue;
    sink(fmt::format("\nKernels of cubin {}, for {}; memory in bytes\n{}", number, printable(code.entry.arch),
                     kernel_table(*code.kernels)));
  }
}

}  // namespace jobwake
