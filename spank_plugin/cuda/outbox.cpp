#include "spank_plugin/cuda/outbox.hpp"

#include <cerrno>

#include "config/pattern.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/board/bell.hpp"
#include "spank_plugin/protocol/sized.hpp"

namespace jobwake {

std::optional<Outbox> Outbox::connect() {
  std::string name = environment_value(board::step_variable);
  if (name.empty()) name = environment_value(board::variable);
  const std::vector<std::string_view> parts = split(name, ':');
  auto shared = SharedBoard::attach(parts.size() >= 2 ? parse_number<int>(parts[0]).value_or(-1) : -1);
  if (!shared || shared->parcel_count() == 0) return std::nullopt;
  const board::Board& step = **shared;
  if (step.key != parse_number<uint64_t>(parts[1]) || step.state == board::State::off) return std::nullopt;
  for (size_t i = 0; i < std::min<size_t>(step.left_alone_count, std::size(step.left_alone)); ++i) {
    if (matches(text_of(step.left_alone[i]).c_str(), program_invocation_short_name)) return std::nullopt;
  }
  return Outbox(std::move(*shared));
}

bool Outbox::is_heard() const {
  return shared_->state != board::State::off && (unsent_.empty() || Clock::now() < last_progress_ + 30s);
}

void Outbox::add(const TraceMessage& message) {
  if (unsent_.empty()) last_progress_ = Clock::now();
  append_sized(unsent_, message);
}

bool Outbox::send() {
  auto& places = shared_->parcel_places;
  while (sent_bytes_ < unsent_.size()) {
    const uint32_t place = places.take(shared_.parcel_count());
    if (place == shared_.parcel_count()) break;
    board::Parcel& parcel = shared_.parcel(place);
    parcel.pid = ::getpid();
    parcel.number = parcel_number_++;
    const size_t size = unsent_.copy(parcel.bytes, sizeof parcel.bytes, sent_bytes_);
    parcel.size = static_cast<uint32_t>(size);
    places.fills[place] = board::Fill::full;
    sent_bytes_ += size;
    last_place_ = place;
    last_progress_ = Clock::now();
  }
  if (sent_bytes_ == unsent_.size()) {
    std::string().swap(unsent_);
    sent_bytes_ = 0;
  }
  if (last_place_ &&
      (places.fills[*last_place_] != board::Fill::full || shared_.parcel(*last_place_).pid != ::getpid()))
    last_place_.reset();
  const bool done = unsent_.empty() && !last_place_;
  if (!done) board::ring(shared_->bell);
  return done;
}

}  // namespace jobwake
