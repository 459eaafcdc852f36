#include "spank_plugin/collector/record/path_table.hpp"
#include "lib/frames/holdups.hpp"
#include "lib/frames/known_frames.hpp"
#include "lib/frames/mpi_calls.hpp"
#include "lib/recording/failure_records.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/collector/unwind/call_site.hpp"
#include "spank_plugin/collector/unwind/jit_code.hpp"
#include "spank_plugin/collector/unwind/script_module.hpp"

namespace jobwake {
namespace {

/// Addresses in a module have at most 47 bits.
uint64_t address_key(uint32_t module, uint64_t address) { return uint64_t{module} << 48 ^ address; }

uint64_t key_of(const Frame& frame) {
  return address_key(frame.module ? frame.module->record().id : 0, frame.address);
}

template <class T>
std::vector<T> rows_from(const std::vector<T>& rows, size_t first) {
  return {rows.begin() + static_cast<ptrdiff_t>(first), rows.end()};
}

}  // namespace

PathTable::PathTable(uint32_t max_paths) : max_paths_(max_paths), limit_(max_paths) {
  describe_next_site(FrameRole::program);
  sites_.add(unknown_module, 0, 0);
  for (const uint32_t root : {complete_root, incomplete_root}) {
    paths_.add(root, unknown_site);
    activities_.push_back(Activity::compute);
    meanings_.emplace_back();
    depths_.push_back(0);
  }
}

void PathTable::set_memory_short(bool is_short) {
  // They take about 200 KiB, and are enough for the places of a hang.
  constexpr uint32_t few_more = 2000;
  limit_ = is_short ? std::min(limit_, std::max(paths_.size(), sites_.size()) + few_more) : max_paths_;
}

uint32_t PathTable::intern(const CallPath& path, std::string_view wait, Room room) {
  constexpr uint32_t reserve = 16 * max_path_depth;
  const uint32_t limit = limit_ + (room == Room::always ? reserve : 0);
  uint32_t id = path.complete ? complete_root : incomplete_root;
  auto frame = path.frames.rbegin();
  // Most of a path is as in the one before.
  size_t depth = 0;
  const size_t most_shared = std::min<size_t>({latest_.size(), path.frames.size(), frames_kept_at_each_end});
  for (; depth < most_shared && latest_[depth].parent == id &&
         latest_[depth].key == key_of(named_if_jit(*frame));
       ++depth, ++frame)
    id = latest_[depth].path;
  latest_.resize(depth);
  for (; frame != path.frames.rend(); ++frame) {
    if (path.frames.size() > max_path_frames && frame - path.frames.rbegin() == frames_kept_at_each_end) {
      id = child(id, site_of_wait(omitted_frames_marker));
      frame = path.frames.rend() - frames_kept_at_each_end;
    }
    // The rank library only passes the program's call on.
    if (frame->module && frame->module->is_rank_library() && &*frame != &path.frames.front()) continue;
    const Frame named = named_if_jit(*frame);
    const uint32_t site = site_of(named, limit);
    if (paths_.size() >= limit && !path_ids_.find(pair_key(id, site))) {
      overflowed_ |= limit_ == max_paths_;
      was_cramped_ |= limit_ < max_paths_;
      id = child(incomplete_root, site_of(named_if_jit(path.frames.front()), limit));
      break;
    }
    const uint32_t parent = std::exchange(id, child(id, site));
    if (site != unknown_site) latest_.push_back({key_of(named), parent, id});
  }
  if (!wait.empty()) return child(id, site_of_wait(wait));
  return id < first_path ? child(incomplete_root, unknown_site) : id;
}

uint32_t PathTable::child(uint32_t parent, uint32_t site) {
  return path_ids_.intern(pair_key(parent, site), [&] {
    activities_.push_back(activity_within(activities_[parent], roles_[site]));
    meanings_.push_back(meanings_[parent].with_callee(site_meanings_[site]));
    depths_.push_back(static_cast<uint16_t>(depths_[parent] + 1));
    passes_openmp_.push_back(passes_openmp_[parent] || roles_[site] == FrameRole::openmp);
    return paths_.add(parent, site);
  });
}

void PathTable::describe_next_site(FrameRole role, Meanings meanings) {
  roles_.push_back(role_with(meanings, role));
  site_meanings_.push_back(meanings);
}

uint32_t PathTable::site_of(const Frame& frame, uint32_t limit) {
  if (!frame.module) return frame == omitted_frames ? site_of_wait(omitted_frames_marker) : unknown_site;
  const Module& module = frame.module->record();
  const uint64_t key = key_of(frame);
  if (sites_.size() >= limit) return site_ids_.find(key).value_or(unknown_site);
  return site_ids_.intern(key, [&] {
    if (module.id == script_module) return add_script_site(frame);
    note_module(module);
    ElfFunction function = frame.module->function_at(frame.address).value_or(ElfFunction{{frame.address}});
    if (frame.module->rule_at(frame.address).kind() == FrameRule::Kind::signal)
      function.symbol = "[signal frame]";
    const uint64_t start = function.range.start;
    if (function.symbol.empty() && is_gomp_lock(*frame.module, start)) function.symbol = gomp_lock_symbol;
    if (!function.symbol.empty() && noted_functions_.insert(address_key(module.id, start)).second) {
      symbols_.push_back({module.id, start, std::string(function.symbol)});
    }
    describe_next_site(role_of_function(function.symbol, module.path),
                       known_frames().find(function.symbol, module.path).meanings);
    if (contains_any(function.symbol,
                     {"pthread_mutex_lock", "pthread_mutex_timedlock", "pthread_mutex_clocklock"}))
      mutex_sites_.insert(sites_.size());
    if (is_mpi_poll(function.symbol)) polling_sites_.insert(sites_.size());
    return sites_.add(module.id, frame.address, static_cast<uint32_t>(frame.address - start));
  });
}

uint32_t PathTable::add_script_site(const Frame& frame) {
  const uint32_t line = ScriptModule::line_of(frame);
  const ScriptFunction& function = ScriptModule::instance().function_of(frame);
  if (!function.name.empty() &&
      noted_functions_.insert(address_key(script_module, frame.address - line)).second)
    symbols_.push_back({script_module, frame.address - line, function.name, function.file});
  describe_next_site(FrameRole::program, known_frames().find(function.name, function.file).meanings);
  return sites_.add(script_module, frame.address, line);
}

uint32_t PathTable::site_of_wait(std::string_view wait) {
  if (const auto found = wait_sites_.find(wait); found != wait_sites_.end()) return found->second;
  const uint64_t number = wait_sites_.size();
  symbols_.push_back({wait_module, number, std::string(wait)});
  describe_next_site(wait == omitted_frames_marker ? FrameRole::system : role_of_wait(wait));
  return wait_sites_[std::string(wait)] = sites_.add(wait_module, number, 0);
}

std::optional<WaitingCall> PathTable::waiting_call(uint32_t path) const {
  const Activity activity = activities_[path];
  if (!is_opaque(activity) && activity != Activity::openmp_wait) return std::nullopt;
  WaitingCall call{path};
  // A Fortran binding may lie above the function that has the standard's name.
  while (activities_[call.caller] == activity) {
    call.polls |= polling_sites_.contains(paths_.sites[call.caller]);
    call.caller = paths_.parent(call.caller);
  }
  return call;
}

std::vector<uint32_t> PathTable::chain(uint32_t path) const {
  std::vector<uint32_t> ids(depths_[path]);
  for (size_t depth = ids.size(); depth-- > 0; path = paths_.parent(path)) ids[depth] = path;
  return ids;
}

std::optional<uint32_t> PathTable::graft(uint32_t start, std::span<const uint32_t> ends) {
  if (depths_[start] + ends.size() > max_path_depth) return std::nullopt;
  for (const uint32_t end : ends) {
    if (paths_.size() >= limit_ && !path_ids_.find(pair_key(start, paths_.sites[end]))) return std::nullopt;
    start = child(start, paths_.sites[end]);
  }
  return start;
}

uint64_t PathTable::function_key(uint32_t path) const {
  const uint32_t site = paths_.sites[path];
  return address_key(sites_.modules[site], sites_.addresses[site] - sites_.offsets[site]);
}

bool PathTable::takes_mutex(uint32_t path) const {
  if (mutex_sites_.empty()) return false;
  for (; path >= first_path && role(path) != FrameRole::program; path = parent(path)) {
    if (mutex_sites_.contains(paths_.sites[path])) return true;
  }
  return false;
}

uint32_t PathTable::shared_depth(uint32_t a, uint32_t b) const {
  while (depths_[a] > depths_[b]) a = paths_.parent(a);
  while (depths_[b] > depths_[a]) b = paths_.parent(b);
  while (a != b && depths_[a] > 0 &&
         !(paths_.parent(a) == paths_.parent(b) && function_key(a) == function_key(b))) {
    a = paths_.parent(a);
    b = paths_.parent(b);
  }
  return depths_[a];
}

void PathTable::write(Recording& recording, Extent extent) {
  const Written from = extent == Extent::everything ? Written() : written_;
  recording.modules = rows_from(modules_, from.modules);
  recording.symbols = rows_from(symbols_, from.symbols);
  recording.sites = {from.sites, rows_from(sites_.modules, from.sites),
                     rows_from(sites_.addresses, from.sites), rows_from(sites_.offsets, from.sites)};
  recording.paths = {from.paths, rows_from(paths_.parent_distances, from.paths),
                     rows_from(paths_.sites, from.paths)};
  written_ = {modules_.size(), symbols_.size(), sites_.size(), paths_.size()};
}

void PathTable::note_module(const Module& module) {
  if (noted_modules_.insert(module.id).second) modules_.push_back(module);
}

}  // namespace jobwake
