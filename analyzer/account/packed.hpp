// A list of records of small numbers in a fraction of their size, for what is kept of each of very many
// ranks.
#pragma once

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <string>
#include <vector>

namespace jobwake {

/// `Record::numbers(self, take)` must give each of its members to `take`.
template <class Record>
class Packed {
 public:
  void push_back(const Record& record) {
    Record::numbers(record, [&](auto number) {
      protozero::add_varint_to_buffer(&bytes_, static_cast<uint64_t>(number));
    });
  }
  void shrink_to_fit() { bytes_.shrink_to_fit(); }

  std::vector<Record> unpacked() const {
    std::vector<Record> records;
    const char* const end = bytes_.data() + bytes_.size();
    for (const char* next = bytes_.data(); next != end;) {
      Record::numbers(records.emplace_back(), [&]<class Number>(Number& number) {
        number = static_cast<Number>(protozero::decode_varint(&next, end));
      });
    }
    return records;
  }

 private:
  std::string bytes_;
};

}  // namespace jobwake
