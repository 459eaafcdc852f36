#include "spank_plugin/inspect/mpi_image.hpp"

#include "lib/frames/activity.hpp"
#include "lib/sys/installation.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/inspect/values.hpp"

namespace jobwake {

MpiImage::MpiImage(Target& target, const CodeModule& library)
    : target_(target), library_(library), type_sources_{library.record()} {
  for (const CodeModule* module : target.modules()) {
    if (target.is_program(*module)) modules_.insert(modules_.begin(), module);
    if (role_of_function("", module->record().path) != FrameRole::mpi) continue;
    modules_.push_back(module);
    if (module != &library) type_sources_.push_back(module->record());
  }
  const fs::path supplied = Installation::of_this_code().mpi_types() / (name() + ".debug");
  if (struct stat status{}; ::stat(supplied.c_str(), &status) == 0)
    type_sources_.insert(type_sources_.begin() + 1, {.path = supplied,
                                                     .size_bytes = static_cast<uint64_t>(status.st_size),
                                                     .modified_ns = modified_ns(status)});
}

std::string MpiImage::name() const { return std::string(base_name(library_.record().path)); }

std::optional<uint64_t> MpiImage::symbol(std::string_view name) const {
  return target_.symbol(name, modules_);
}

Dwarf_Die* MpiImage::structure(std::string_view name) {
  if (const auto known = structures_.find(name); known != structures_.end()) return &known->second;
  for (const Module& source : type_sources_) {
    if (const auto found = target_.types_of(source).structure(name))
      return &structures_.emplace(name, *found).first->second;
  }
  if (missing_structure_.empty()) missing_structure_ = name;
  return nullptr;
}

std::optional<uint64_t> MpiImage::offset_in(Dwarf_Die structure, std::string_view member) {
  const auto found = find_member(structure, member, {.base_members = {"*"}});
  return found ? std::optional(found->address) : std::nullopt;
}

}  // namespace jobwake
