#include "spank_plugin/rank/mpi/calls.hpp"

#include "spank_plugin/rank/aside.hpp"
#include "spank_plugin/rank/exits.hpp"
#include "spank_plugin/rank/lone_rank.hpp"
#include "spank_plugin/rank/mpi/arguments.hpp"
#include "spank_plugin/rank/mpi/communicators.hpp"
#include "spank_plugin/rank/mpi/log.hpp"
#include "spank_plugin/rank/mpi/sites.hpp"
#include "spank_plugin/rank/notices.hpp"
#include "spank_plugin/rank/process.hpp"

// See mpi_entry.cpp. Its address also tells one thread from another.
extern "C" {
[[gnu::tls_model("initial-exec")]] thread_local uint64_t jobwake_fortran_caller;
}

namespace jobwake::rank {
namespace {

std::atomic<const void*> first_caller;
/// A wait has no size of its own.
uint64_t last_posted_bytes;

/// One call, from its arguments to its return.
class LoggedCall {
 public:
  LoggedCall(board::MpiLog& log, const Hook& hook, const arch::WordCall& call, uint64_t caller)
      : log_(log),
        hook_(hook),
        call_(call),
        arguments_(hook, call),
        caller_(caller),
        role_(mpi_functions[hook.function].role),
        communicator_(arguments_.has<'C'>() ? communicator_of(log, arguments_.handle<'C'>()) : nullptr),
        is_alone_(!log.is_concurrent.load(std::memory_order_relaxed)) {}

  int run() {
    switch (role_) {
      case MpiRole::message:
      case MpiRole::probe: return exchange();
      case MpiRole::wait_for_all:
      case MpiRole::wait_for_any: return wait();
      case MpiRole::finalize: return finalize();
      case MpiRole::free:
        if (arguments_.word<'R'>() != 0)
          free_communicator(log_, mpi_library.handle_at(arguments_.word<'R'>()));
        return pass_on();
      case MpiRole::name: return set_name();
      case MpiRole::uncounted:
        if (communicator_) communicator_->is_uncounted = true;
        if (!arguments_.has<'C'>()) log_.has_cancelled = true;
        return pass_on();
      case MpiRole::start:
      case MpiRole::abort: return pass_on();
      default: return collective();
    }
  }

 private:
  int pass_on() const { return call_.pass_to(hook_.target); }
  uint16_t site_number() const { return static_cast<uint16_t>(log_.sites.place_of(*site_)); }

  /// False if the call cannot be noted.
  bool count(uint64_t bytes, uint64_t bytes_for_class) {
    site_ = site_of(log_, hook_.function, caller_, bytes_for_class);
    if (!site_) {
      spoil_mpi_log();
      return false;
    }
    serial_ = add_to(log_.serial, 1);
    add_to(site_->count, 1);
    if (bytes > 0) add_to(site_->bytes, bytes);
    return true;
  }

  int block(bool meets) {
    board::CurrentCall& current = log_.current;
    if (is_alone_) {
      current.site = site_number();
      current.communicator = static_cast<uint16_t>(communicator_ ? communicator_ - log_.communicators
                                                                 : board::max_communicators);
      current.serial.store(serial_, std::memory_order_release);
    }
    const uint64_t start = arch::read_ticks();
    const int result = pass_on();
    note_duration(log_, *site_, start, arch::read_ticks(), meets);
    if (is_alone_) current.serial.store(0, std::memory_order_relaxed);
    return result;
  }

  /// `request` may be null.
  int post(uint64_t* request) const {
    const int result = pass_on();
    if (result == 0 && request) *request = mpi_library.handle_at(arguments_.word<'q'>());
    return result;
  }

  uint64_t collective_bytes(bool is_root) const {
    if (!communicator_) return 0;
    return is_root && arguments_.has<'T'>() ? arguments_.bytes<'N', 'V', 'T'>(communicator_->size)
                                            : arguments_.bytes<'n', 'v', 't'>(communicator_->size);
  }

  int collective() {
    const uint32_t root = arguments_.has<'r'>() ? arguments_.number<'r'>() : 0;
    const bool is_root = communicator_ && arguments_.has<'r'>() && root == communicator_->rank;
    const uint64_t bytes = collective_bytes(is_root);
    if (!count(bytes, bytes)) return pass_on();
    const bool has_common_size = arguments_.has<'n'>() && !arguments_.has<'V'>();
    board::Collective noted{
        .serial = serial_, .bytes = has_common_size ? bytes : 0, .root = root, .site = site_number()};
    if (arguments_.has<'o'>()) noted.operation = mpi_library.operation(arguments_.handle<'o'>());
    if (communicator_) note_collective(*communicator_, noted, *site_);

    const bool may_go_on = role_ == MpiRole::from_root ? is_root : role_ == MpiRole::to_root && !is_root;
    uint64_t* request =
        communicator_ ? &communicator_->recent_requests[noted.number % board::recent_collectives] : nullptr;
    const int result = arguments_.has<'q'>() ? post(request) : block(!may_go_on);
    if (result == 0 && communicator_ && arguments_.has<'R'>()) add_offspring(noted.number);
    return result;
  }

  void add_offspring(uint64_t number) {
    const Handle handle = mpi_library.handle_at(arguments_.word<'R'>());
    if (mpi_library.is_null_communicator(handle)) return;
    const uint32_t colour = role_ == MpiRole::divide
                                ? mpi_library.leaders_rank_in(arguments_.handle<'C'>(), handle)
                            : arguments_.has<'c'>() ? arguments_.number<'c'>()
                                                    : 0;
    add_communicator(log_, handle, *communicator_, number, colour, site_number(), role_ == MpiRole::copy);
  }

  /// False for MPI_PROC_NULL, and for a peer that MPI will refuse.
  template <char peer, char tag>
  bool describe_message(board::Message& message, uint64_t bytes) const {
    const int32_t rank = arguments_.number<peer>();
    const bool is_any = peer == 's' && mpi_library.is_any_source(rank);
    message = {serial_, 0, bytes, arguments_.number<tag>(), is_any ? board::wildcard : rank};
    return is_any || rank >= 0;
  }

  int exchange() {
    const bool has_send = arguments_.has<'d'>();
    const bool has_receive = arguments_.has<'s'>();
    const uint64_t bytes = has_send ? arguments_.bytes<'n', 'v', 't'>(0) : arguments_.bytes<'N', 'V', 'T'>(0);
    if (!count(bytes, bytes)) return pass_on();
    const bool blocks = !arguments_.has<'q'>();
    board::Message* kept = nullptr;
    if (is_alone_) {
      board::CurrentCall& current = log_.current;
      current.sends = has_send && describe_message<'d', 'g'>(current.send, bytes);
      current.receives = has_receive && describe_message<'s', 'G'>(current.receive, has_send ? 0 : bytes);
      if (communicator_ && current.sends) kept = note_message(*communicator_, true, current.send);
      if (communicator_ && current.receives && role_ == MpiRole::message)
        kept = note_message(*communicator_, false, current.receive);
      if (!blocks && has_send) last_posted_bytes = bytes;
    }
    return blocks ? block(has_receive) : post(kept ? &kept->request : nullptr);
  }

  int wait() {
    if (!count(0, last_posted_bytes)) return pass_on();
    const uint64_t requests = arguments_.word<'Q'>();
    const int32_t given = requests == 0 ? 0 : arguments_.has<'k'>() ? arguments_.number<'k'>() : 1;
    uint32_t awaited = 0;
    for (int32_t i = 0; is_alone_ && i < given && awaited <= board::max_awaited; ++i) {
      const Handle request = mpi_library.handle_at(requests, i);
      if (mpi_library.is_null_request(request)) continue;
      if (awaited < board::max_awaited) log_.current.requests[awaited] = request;
      ++awaited;
    }
    if (is_alone_) log_.current.request_count = awaited;
    return block(true);
  }

  int set_name() {
    const int result = pass_on();
    if (result != 0 || !communicator_) return result;
    const char* name = reinterpret_cast<const char*>(call_[1]);
    size_t size = 0;
    for (; name[size] && size < sizeof communicator_->name - 1; ++size)
      communicator_->name[size] = name[size];
    communicator_->name[size] = 0;
    return result;
  }

  int finalize() {
    if (count(0, 0)) log_.finalize_site = site_number();
    log_.stage = board::MpiLog::Stage::finalizing;
    const int result = pass_on();
    close_mpi_log();
    return result;
  }

  board::MpiLog& log_;
  const Hook& hook_;
  const arch::WordCall& call_;
  Arguments arguments_;
  uint64_t caller_;
  MpiRole role_;
  board::Communicator* communicator_;
  bool is_alone_;
  board::MpiSite* site_ = nullptr;
  uint64_t serial_ = 0;
};

void note_calling_thread(board::MpiLog& log) {
  const void* first = first_caller.load(std::memory_order_relaxed);
  if (first == &jobwake_fortran_caller ||
      (!first && first_caller.compare_exchange_strong(first, &jobwake_fortran_caller)))
    return;
  if (!log.is_concurrent.load(std::memory_order_relaxed)) log.is_concurrent = true;
}

[[gnu::noinline]] void tell_of_end(MpiRole role, const arch::WordCall& call) {
  if (role == MpiRole::finalize) return note_finalizing();
  tell_if_alone_in_mpi();
  tell_of_call(board::Notice::Kind::mpi_abort, static_cast<int>(call[1]), true);
}

[[gnu::noinline]] int start_mpi(const Hook& hook, const arch::WordCall& call) {
  const int result = call.pass_to(hook.target);
  const board::Board* shared = watching_family();
  if (shared && shared->logs_mpi && !mpi_library.is_known()) post_aside(board::Aside::Reason::unknown_mpi);
  open_mpi_log();
  return result;
}

}  // namespace

[[gnu::flatten]] int call_mpi(const Hook& hook, const arch::WordCall& call) {
  const uint64_t caller = jobwake_fortran_caller != 0 ? jobwake_fortran_caller : call.return_address;
  jobwake_fortran_caller = 0;
  const MpiRole role = mpi_functions[hook.function].role;
  if (role == MpiRole::start) return start_mpi(hook, call);
  if (role > MpiRole::start) tell_of_end(role, call);
  // Another tool may have called MPI_Init by a way that passes by the tables of imports.
  if (!mpi_log.load(std::memory_order_relaxed)) open_mpi_log();
  board::MpiLog* log = mpi_log.load(std::memory_order_acquire);
  if (!log) return call.pass_to(hook.target);
  if (mpi_has_threads) note_calling_thread(*log);
  return LoggedCall(*log, hook, call, caller).run();
}

}  // namespace jobwake::rank
