#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "analyzer/account/own_code.hpp"
#include "analyzer/account/wording.hpp"
#include "analyzer/export/formats.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

std::string spot_cells(const Profile& profile, const Spot& spot) {
  const std::vector<uint32_t> path = path_of(profile, spot);
  std::vector<std::string> names;
  names.reserve(path.size());
  for (auto location = path.rbegin(); location != path.rend(); ++location) {
    std::string& name = names.emplace_back(profile.function_at(*location).name);
    std::ranges::replace(name, ';', ':');
  }
  const Location& place = profile.names.locations[spot.location];
  const Function& function = profile.function_at(spot.location);
  return join({std::string(words_for(profile.nodes[spot.node].activity).key), csv_cell(function.name),
               csv_cell(profile.names.files[place.file]), place.line == 0 ? "" : std::to_string(place.line),
               csv_cell(function.module), csv_cell(join(names, ";"))},
              ",");
}

}  // namespace

void write_csv(const Profile& profile, Metric metric, const TextSink& sink) {
  sink("job,step,rank,node,seconds,activity,function,file,line,module,call_path\n");
  std::unordered_map<uint32_t, std::string> cells;
  for_each_spot(profile, metric, [&](const RankProfile& rank, uint32_t spot, uint64_t time_us) {
    std::string& rest = cells[spot];
    if (rest.empty()) rest = spot_cells(profile, profile.spots[spot]);
    sink(fmt::format("{},{},{},{},{}.{:06},{}\n", csv_cell(rank.job), csv_cell(rank.step),
                     rank.rank == no_rank ? "" : std::to_string(rank.rank), csv_cell(rank.node),
                     time_us / 1'000'000, time_us % 1'000'000, rest));
  });
}

}  // namespace jobwake
