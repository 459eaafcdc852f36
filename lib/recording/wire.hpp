// Protobuf encoding of plain structs. A struct lists its members with their field numbers:
//
//   static void fields(auto& self, auto&& field) {
//     field(1, self.name);
//     field(2, self.size);
//   }
//
// A member is an unsigned number, a bool, an enum, a string, such a struct, or an optional or vector of
// those.
#pragma once

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace jobwake::wire {

template <class T>
concept Number = std::is_unsigned_v<T> || std::is_enum_v<T>;

template <class T>
void put_value(protozero::pbf_writer& out, uint32_t tag, const T& value);

template <class T>
void put(protozero::pbf_writer& out, uint32_t tag, const T& value) {
  // A struct that was added later says so, and then leaves older records as they were.
  if constexpr (Number<T> || std::is_same_v<T, std::string> || requires { T::is_left_out_if_empty; }) {
    if (value == T{}) return;
  }
  put_value(out, tag, value);
}

template <class T>
void put(protozero::pbf_writer& out, uint32_t tag, const std::optional<T>& value) {
  if (value) put_value(out, tag, *value);
}

template <class T>
void put(protozero::pbf_writer& out, uint32_t tag, const std::vector<T>& values) {
  if constexpr (Number<T>) {
    out.add_packed_uint64(tag, values.begin(), values.end());
  } else {
    for (const T& value : values) put_value(out, tag, value);
  }
}

template <class Message>
std::string encode(const Message& message) {
  std::string bytes;
  protozero::pbf_writer out(bytes);
  Message::fields(message, [&](uint32_t tag, const auto& member) { put(out, tag, member); });
  return bytes;
}

template <class T>
void put_value(protozero::pbf_writer& out, uint32_t tag, const T& value) {
  if constexpr (Number<T>) {
    out.add_uint64(tag, static_cast<uint64_t>(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    out.add_string(tag, value);
  } else {
    out.add_message(tag, encode(value));
  }
}

/// Decodes untrusted bytes. Throws if they are malformed or would take more memory than the budget.
/// A field with an unknown number is skipped. Zero is not written, so every default must be zero.
class Decoder {
 public:
  explicit Decoder(size_t budget_bytes) : budget_bytes_(budget_bytes) {}

  /// `skipped` has a bit for each of the message's own fields below 64 that is of no interest.
  template <class Message>
  Message decode(std::string_view bytes, uint64_t skipped = 0) {
    Message message{};
    protozero::pbf_reader in(bytes.data(), bytes.size());
    while (in.next()) {
      const uint32_t tag = in.tag() < 64 && (skipped >> in.tag() & 1) ? 0 : in.tag();
      bool known = false;
      Message::fields(message, [&](uint32_t own_tag, auto& member) {
        if (own_tag != tag) return;
        known = true;
        get(in, member);
      });
      if (!known) in.skip();
    }
    return message;
  }

 private:
  template <class T>
  void get(protozero::pbf_reader& in, T& value) {
    if constexpr (Number<T>) {
      expect(in, protozero::pbf_wire_type::varint);
      value = static_cast<T>(in.get_uint64());
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = take_bytes(in);
      spend(value.size());
    } else {
      value = decode<T>(take_bytes(in));
    }
  }

  template <class T>
  void get(protozero::pbf_reader& in, std::optional<T>& value) {
    get(in, value.emplace());
  }

  template <class T>
  void get(protozero::pbf_reader& in, std::vector<T>& values) {
    if constexpr (Number<T>) {
      const std::string_view bytes = take_bytes(in);
      spend(bytes.size() * sizeof(T));
      if (values.empty()) values.reserve(bytes.size());
      const char* end = bytes.data() + bytes.size();
      for (const char* at = bytes.data(); at != end;) {
        values.push_back(static_cast<T>(protozero::decode_varint(&at, end)));
      }
    } else {
      spend(sizeof(T));
      get(in, values.emplace_back());
    }
  }

  static void expect(const protozero::pbf_reader& in, protozero::pbf_wire_type type) {
    if (in.wire_type() != type) throw std::runtime_error("a field has the wrong type");
  }

  static std::string_view take_bytes(protozero::pbf_reader& in) {
    expect(in, protozero::pbf_wire_type::length_delimited);
    const protozero::data_view view = in.get_view();
    return {view.data(), view.size()};
  }

  void spend(size_t bytes) {
    if (bytes > budget_bytes_) throw std::length_error("the content is larger than the limit");
    budget_bytes_ -= bytes;
  }

  size_t budget_bytes_;
};

}  // namespace jobwake::wire
