// The field numbers are those of pprof's profile.proto.

#define ZLIB_CONST
#include <zlib.h>

#include <protozero/pbf_writer.hpp>
#include <unordered_map>

#include "analyzer/account/own_code.hpp"
#include "analyzer/export/formats.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using protozero::pbf_writer;

class Gzip {
 public:
  explicit Gzip(const TextSink& sink) : sink_(sink) {
    constexpr int with_gzip_header = 16;
    if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + with_gzip_header, 8,
                     Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
  }
  Gzip(const Gzip&) = delete;
  ~Gzip() { deflateEnd(&stream_); }

  void write(std::string_view bytes, int flush = Z_NO_FLUSH) {
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = static_cast<uInt>(bytes.size());
    do {
      char packed[16384];
      stream_.next_out = reinterpret_cast<Bytef*>(packed);
      stream_.avail_out = sizeof packed;
      deflate(&stream_, flush);
      sink_({packed, sizeof packed - stream_.avail_out});
    } while (stream_.avail_out == 0);
  }

 private:
  const TextSink& sink_;
  z_stream stream_{};
};

class PprofWriter {
 public:
  PprofWriter(const Profile& profile, const TextSink& sink) : profile_(profile), out_(sink) { string_id(""); }

  void write(Metric metric) {
    enum { sample_type = 1, mapping = 3, time_nanos = 9, duration_nanos = 10 };
    add_numbers(sample_type, {string_id(metric == Metric::cpu ? "cpu" : "wall"), string_id("microseconds")});
    // It has functions, files, lines and inlined frames, so that pprof looks for no binary.
    add_numbers(mapping, {1, 0, 0, 0, string_id(profile_.job.name), 0, 1, 1, 1, 1});
    pbf_writer(bytes_).add_uint64(time_nanos, profile_.job.started_unix_us * 1000);
    pbf_writer(bytes_).add_uint64(duration_nanos, profile_.job.elapsed_us * 1000);
    for_each_spot(profile_, metric, [&](const RankProfile& rank, uint32_t spot, uint64_t time_us) {
      add_sample(rank, spot, time_us);
      out_.write(std::exchange(bytes_, {}));
    });
    out_.write(bytes_, Z_FINISH);
  }

 private:
  /// A message whose fields are numbered from 1.
  static std::string numbers(std::initializer_list<uint64_t> values) {
    std::string message;
    protozero::pbf_tag_type field = 0;
    for (const uint64_t value : values) pbf_writer(message).add_uint64(++field, value);
    return message;
  }
  void add_numbers(protozero::pbf_tag_type field, std::initializer_list<uint64_t> values) {
    pbf_writer(bytes_).add_message(field, numbers(values));
  }

  uint64_t string_id(const std::string& text) {
    enum { string_table = 6 };
    const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
    if (is_new) pbf_writer(bytes_).add_string(string_table, printable(text));
    return entry->second;
  }

  /// In pprof, a function has the file; so each location gets one of its own, and pprof merges them by name.
  uint64_t location_id(uint32_t location) {
    enum { location_table = 4, function_table = 5, line = 4 };
    const uint64_t id = uint64_t{location} + 1;
    if (written_[location]) return id;
    written_[location] = true;
    const Location& place = profile_.names.locations[location];
    const std::string& name = profile_.function_at(location).name;
    add_numbers(function_table,
                {id, string_id(without_parameters(name)), 0, string_id(profile_.names.files[place.file])});
    std::string message = numbers({id, 1});
    pbf_writer(message).add_message(line, numbers({id, place.line}));
    pbf_writer(bytes_).add_message(location_table, message);
    return id;
  }

  void add_sample(const RankProfile& rank, uint32_t spot, uint64_t time_us) {
    enum { sample = 2, locations = 1, value = 2, label = 3 };
    std::vector<uint64_t>& ids = paths_[spot];
    if (ids.empty()) {
      for (const uint32_t location : path_of(profile_, profile_.spots[spot]))
        ids.push_back(location_id(location));
    }
    std::string message;
    pbf_writer writer(message);
    writer.add_packed_uint64(locations, ids.begin(), ids.end());
    writer.add_uint64(value, time_us);
    const auto add_label = [&](const char* key, const std::string& text) {
      writer.add_message(label, numbers({string_id(key), string_id(text)}));
    };
    if (rank.rank != no_rank) {
      // pprof takes a number in a filter for a numeric label, and would drop a 0 that has no unit.
      writer.add_message(label, numbers({string_id("rank"), 0, rank.rank, string_id("count")}));
      add_label("node", rank.node);
      add_label("step", rank.job + "." + rank.step);
    }
    pbf_writer(bytes_).add_message(sample, message);
  }

  const Profile& profile_;
  Gzip out_;
  std::string bytes_;  ///< Fields of the one message that the file is.
  std::unordered_map<std::string, uint64_t> strings_;
  std::vector<bool> written_ = std::vector<bool>(profile_.names.locations.size());
  std::unordered_map<uint32_t, std::vector<uint64_t>> paths_;
};

}  // namespace

void write_pprof(const Profile& profile, Metric metric, const TextSink& sink) {
  PprofWriter(profile, sink).write(metric);
}

}  // namespace jobwake
