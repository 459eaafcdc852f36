// The binary interface between a debugger and an MPI library's message queue library: the MPI Forum's
// "Message Queue Dumping Interface", version 1.0, at compatibility level 2. The order of all members is
// fixed.
#pragma once

#include <cstddef>
#include <cstdint>

namespace jobwake::mqd {

constexpr int compatibility = 2;

enum Result : int { ok, no_information, end_of_list };  // NOLINT(performance-enum-size)
enum Queue : int { sends, receives };                   // NOLINT(performance-enum-size)
enum Status : int { pending, matched, complete };       // NOLINT(performance-enum-size)

/// It stands for both the process and its image, which the library treats as opaque.
struct Host;

struct TypeSizes {
  int of_short, of_int, of_long, of_long_long, of_pointer;
  int of_bool, of_size;  ///< Open MPI's addition, which it fills in itself.
};

struct Communicator {
  uint64_t id;
  int64_t own_rank;
  int64_t size;
  char name[64];
};

struct Operation {
  int status;
  int64_t peer;
  int64_t world_peer;
  int any_tag;
  int64_t tag;
  int64_t bytes;
  int is_system_buffer;
  uint64_t buffer;
  int64_t actual_peer, actual_world_peer, actual_tag, actual_bytes;
  char remarks[5][64];
};

struct BasicCallbacks {
  void* (*allocate)(size_t);
  void (*release)(void*);
  void (*print)(const char*);
  const char* (*error_text)(int);
  void (*put_image_data)(Host*, void*);
  void* (*image_data)(Host*);
  void (*put_process_data)(Host*, void*);
  void* (*process_data)(Host*);
};

struct ImageCallbacks {
  void (*type_sizes)(Host*, TypeSizes*);
  int (*find_function)(Host*, const char* name, int language, uint64_t* address);
  int (*find_symbol)(Host*, const char* name, uint64_t* address);
  void* (*find_type)(Host*, const char* name, int language);
  int (*field_offset)(void* type, const char* name);
  int (*size_of)(void* type);
};

struct ProcessCallbacks {
  int (*world_rank)(Host*);
  Host* (*image)(Host*);
  int (*fetch)(Host*, uint64_t address, int size, void* into);
  void (*to_host_order)(Host*, const void* from, void* into, int size);
};

}  // namespace jobwake::mqd
