#include "spank_plugin/collector/record/parallel_regions.hpp"

#include "spank_plugin/collector/unwind/call_site.hpp"

namespace jobwake {
namespace {

/// clone and start_thread lie above the runtime in a worker; a program's thread has its own code there too.
constexpr size_t frames_above_a_worker = 2;

}  // namespace

std::optional<uint64_t> ParallelRegions::body_named_by(const Frame& caller) {
  const auto [entry, is_new] = named_bodies_.try_emplace({caller.module->record().id, caller.address});
  if (is_new) entry->second = function_named_before(*caller.module, caller.address);
  return entry->second;
}

uint32_t ParallelRegions::place(PathTable& paths, uint32_t process, const CallPath& path, uint32_t id) {
  if (!paths.passes_openmp(id) || path.frames.size() > max_path_frames) return id;
  const std::vector<uint32_t> chain = paths.chain(id);
  // A full table has kept only the innermost frame.
  if (chain.size() < path.frames.size()) return id;
  const auto from_root = [&](size_t depth) { return path.frames[path.frames.size() - 1 - depth]; };
  size_t runtime = 0;
  while (paths.role(chain[runtime]) != FrameRole::openmp) ++runtime;
  size_t inner = runtime;
  while (inner < path.frames.size() && paths.role(chain[inner]) == FrameRole::openmp) ++inner;

  std::optional<Body> body;
  if (inner < path.frames.size() && paths.role(chain[inner]) == FrameRole::program &&
      from_root(inner).module) {
    const Frame frame = from_root(inner);
    if (const auto function = frame.module->function_at(frame.address))
      body = {frame.module->record().id, function->range.start};
  }

  std::map<Body, uint32_t>& openings = openings_[process];
  if (path.complete && runtime <= frames_above_a_worker) {
    const auto opening = body ? openings.find(*body) : openings.end();
    return opening == openings.end()
               ? id
               : paths.graft(opening->second, std::span(chain).subspan(inner)).value_or(id);
  }
  if (body) {
    openings[*body] = chain[inner - 1];
  } else if (runtime > 0 && from_root(runtime - 1).module) {
    // It waits for its workers, and may have had no share of the work.
    const Frame caller = from_root(runtime - 1);
    if (const auto address = body_named_by(caller)) {
      const auto [opening, is_new] =
          openings.try_emplace({caller.module->record().id, *address}, chain[runtime]);
      if (!is_new && paths.shared_depth(opening->second, id) <= runtime) opening->second = chain[runtime];
    }
  }
  return id;
}

}  // namespace jobwake
