// The memory that one step's ranks on a node share with their collector. The rank library includes this,
// so it has nothing that needs the C++ runtime. Ranks may die or scribble at any moment: no one waits for
// them here, and the collector bounds all that it reads.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "lib/arch/registers.hpp"

namespace jobwake::board {

/// "ID:KEY:FILTERS:VOUCHER". The first two name a System V segment, which needs no descriptor and no path,
/// and goes with its last user. FILTERS, in two digits, is how many seccomp filters are known to allow the
/// library's system calls. The library rewrites it and VOUCHER (see rank/voucher.hpp) in place.
constexpr char variable[] = "JOBWAKE_BOARD";
/// The same, and it goes first. No script has it, so it survives an mpiexec that lays its script's variables
/// over those of its daemons' step.
constexpr char step_variable[] = "JOBWAKE_STEP_BOARD";
constexpr int filters_index = 2;
constexpr int voucher_index = 3;
constexpr char no_voucher[] = "00000000";
/// FILTERS once a filter is known to forbid them.
constexpr char forbidding_filters[] = "--";
constexpr uint64_t max_known_filters = 99;
/// Changes with the layout, since a step may outlive an upgrade.
constexpr uint64_t magic = 0x3664'7261'6f42'574a;

enum class State : uint32_t { starting, perf, signal, off };

/// A writer takes a free place, fills it and marks it full; the collector frees it.
enum class Fill : uint32_t { free, taken, full };

template <uint32_t capacity>
struct Places {
  std::atomic<uint32_t> used;  ///< No place from here on has ever been taken.
  std::atomic<Fill> fills[capacity];

  /// The lowest free place, which keeps the pages in use few; `count` if there is none.
  uint32_t take(uint32_t count) {
    for (uint32_t place = 0; place < count; ++place) {
      Fill expected = Fill::free;
      if (fills[place].load(std::memory_order_relaxed) != expected ||
          !fills[place].compare_exchange_strong(expected, Fill::taken))
        continue;
      for (uint32_t known = used; known <= place && !used.compare_exchange_weak(known, place + 1);) {
      }
      return place;
    }
    return count;
  }
};

/// What perf would have told the collector. Only the signal source posts these.
struct Event {
  enum class Kind : uint32_t { program_started, forked, thread_started, thread_ended };
  Kind kind;
  int32_t pid;
  int32_t tid;
  int32_t parent_pid;
  uint64_t time_ns;
  uint64_t cpu_ns;  ///< Of the thread.
  uint64_t process_cpu_ns;
  char name[16];
};

/// Followed by `Annex::slot_bytes` of room.
struct Slot {
  /// A sample holds stack bytes. `mappings` holds the executable lines of /proc/self/maps as they were at
  /// the end of an epoch.
  enum class Kind : uint32_t { sample, sample_while_unloading, mappings };
  Kind kind;
  int32_t pid;
  int32_t tid;
  uint32_t cpu;
  uint32_t epoch;
  uint32_t periods;
  uint64_t time_ns;
  uint64_t size;
  RegisterValues registers;

  std::byte* bytes() { return reinterpret_cast<std::byte*>(this + 1); }
};

/// A piece of what a process's GPU tracer tells the collector.
struct Parcel {
  int32_t pid;
  uint32_t number;  ///< From 0 for each program.
  uint32_t size;
  char bytes[65524];
};

/// A thread at the moment of a signal or of a call.
struct Moment {
  int32_t tid;
  int32_t signal;
  int32_t signal_code;
  int32_t sender_pid;
  uint64_t address;
  RegisterValues registers;
};

constexpr int fault_signal_count = 5;

/// A process is about to fail. Its thread keeps still until the collector has read the stack and answered.
struct Notice {
  /// `mpi_message` is MPICH's text for a fatal error from code that exports no MPI. Only the symbols of its
  /// file can tell a statically linked MPICH from a program that prints the same. If it is MPICH, the
  /// collector changes the kind to `mpi_error`.
  /// `minor_exit` is that of a wrapper, a tool or a fork, or one with 0 after a thread has failed.
  /// `more_words` follows an exit, and `alone_in_mpi` is no failure at all.
  /// `traceback_at_finalize` is Python's call of MPI_Finalize after a traceback, which waits for all ranks.
  /// It becomes an `exit` if that traceback has ended the program. `recovered` takes that back.
  enum class Kind : uint32_t {
    signal,
    mpi_abort,
    mpi_error,
    mpi_message,
    exit,
    minor_exit,
    more_words,
    alone_in_mpi,
    traceback_at_finalize,
    recovered
  };
  Kind kind;
  int32_t pid;
  int32_t code;
  uint32_t peers_depend;
  uint64_t time_ns;
  uint64_t words_address;  ///< Of its `Words`; 0 if it has written none.
  uint32_t second;         ///< On the clock of those.
  uint32_t lingers;        ///< Set by the collector: it has lost a peer, which should get to say why.
  Moment now;
  /// The latest fault of each kind that went to a handler of the program's. Only the stack can tell whether
  /// the thread is still in that handler.
  Moment handled[fault_signal_count];
};

/// The library has left a process alone, wholly or in part, since it does not fit there.
struct Aside {
  enum class Reason : uint32_t {
    seccomp,
    valgrind,
    no_room_for_stacks,
    no_room_for_samples,
    unknown_mpi,
    no_mpi_log
  };
  Reason reason;
  int32_t pid;
  char program[64];
};

/// What the kernel has told a parent of a child that has ended, with that child's own children.
struct Reaped {
  int32_t pid;
  int32_t wait_status;
  uint64_t cpu_us;
  uint64_t peak_rss_kib;
  uint64_t read_blocks;  ///< Of 512 bytes, as are the next.
  uint64_t written_blocks;
};

/// A process has made a segment for its `MpiLog`.
struct MpiStart {
  int32_t pid;
  int32_t segment;
};

struct Hold {
  std::atomic<uint32_t> rank_plus_one;  ///< Set once, by the process that is held for the rank.
  std::atomic<int32_t> pid;
  std::atomic<bool> released;
};

struct RankRange {
  uint32_t first;
  uint32_t last;
};

constexpr uint32_t max_events = 4096;
constexpr uint32_t max_slots = 4096;
constexpr uint32_t max_notices = 64;
constexpr uint32_t max_asides = 32;
constexpr uint32_t max_reaped = 1024;
constexpr uint32_t max_mpi_starts = 1024;
constexpr uint32_t max_filtered = 256;
constexpr uint32_t max_parcels = 64;
constexpr uint32_t max_holds = 2048;
constexpr uint32_t max_hold_ranges = 1024;

/// Longer than Slurm waits between its SIGTERM and its SIGKILL at any usual site.
constexpr uint64_t termination_ns = 300'000'000'000;

/// The board's large part, in a segment of its own that a rank maps only for the signal source or the GPU
/// tracer. The slots follow it, and then the parcels.
struct Annex {
  std::atomic<uint64_t> lost_samples;
  /// A process's epoch ends when code may leave its address space: at dlclose and at exec.
  std::atomic<uint32_t> epochs[1024];
  uint32_t slot_count;
  uint32_t slot_bytes;
  Places<max_events> event_places;
  Places<max_slots> slot_places;
  Event events[max_events];

  std::atomic<uint32_t>& epoch_of(int32_t pid) { return epochs[static_cast<uint32_t>(pid) % 1024]; }
  Slot& slot(uint32_t place, uint32_t room) {
    return *reinterpret_cast<Slot*>(reinterpret_cast<std::byte*>(this + 1) + place * (sizeof(Slot) + room));
  }
};

/// Every process of the step maps this, so it is small, and what each reads at its start is in its first
/// page.
struct Board {
  uint64_t magic;
  uint64_t key;
  char job[96];  ///< JOB.STEP, or run-PID.
  char node[64];
  uint32_t job_id;

  std::atomic<State> state;
  uint64_t gate_deadline_ns;  ///< When ranks stop waiting for the state to leave `starting`.
  int32_t collector_pid;
  int32_t launcher_pid;  ///< The parent of the tasks, and the maker of the board.
  int32_t annex_id;
  uint64_t annex_bytes;
  uint64_t period_ns;
  std::atomic<uint32_t> seconds;         ///< Since the step's start: a clock that costs no system call.
  std::atomic<bool> spares_minor_exits;  ///< They have cost the step too much time.
  uint32_t parcel_count;                 ///< Without any, the GPU tracer stays off.
  uint64_t max_cubin_bytes;
  bool logs_mpi;

  bool holds_at_start;
  bool holds_at_abort;
  uint32_t hold_seconds;
  uint32_t hold_range_count;  ///< 0 for all ranks.
  /// Each ends the holds of its time; the first also those at start to come.
  std::atomic<uint32_t> releases;

  /// The processes that the collector has seen with a seccomp filter of which their library knows nothing.
  std::atomic<uint32_t> filtered_count;
  std::atomic<int32_t> filtered_pids[max_filtered];
  uint32_t left_alone_count;
  char left_alone[256][64];  ///< Patterns of the programs in which the library does nothing.

  char spool_file[4096];
  char command_options[512];  ///< What the user's jobwake commands need to find the store.
  RankRange hold_ranges[max_hold_ranges];
  Hold holds[max_holds];

  std::atomic<uint32_t> bell;           ///< A futex, by which a notice or a request wakes the collector.
  std::atomic<bool> unanswered;         ///< A rank has given up on the collector, so others need not wait.
  std::atomic<uint64_t> terminated_ns;  ///< When a handler caught the launcher's SIGTERM.
  std::atomic<uint32_t> looks_asked;    ///< For fresh stacks in the spool.
  std::atomic<uint32_t> looks_taken;
  Places<max_notices> notice_places;
  std::atomic<uint32_t> notice_answers[max_notices];  ///< Futexes.
  Notice notices[max_notices];
  Places<max_asides> aside_places;
  Aside asides[max_asides];
  Places<max_parcels> parcel_places;
  Places<max_reaped> reaped_places;
  Reaped reaped[max_reaped];
  Places<max_mpi_starts> mpi_start_places;
  MpiStart mpi_starts[max_mpi_starts];

  bool chosen_for_hold(uint32_t rank) const {
    for (uint32_t i = 0; i < hold_range_count && i < max_hold_ranges; ++i) {
      if (rank >= hold_ranges[i].first && rank <= hold_ranges[i].last) return true;
    }
    return hold_range_count == 0;
  }
};

}  // namespace jobwake::board
