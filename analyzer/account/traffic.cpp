#include "analyzer/account/traffic.hpp"

#include <algorithm>

namespace jobwake {
namespace {

using Weights = std::array<double, channel_count>;

/// Samples go with bytes. A wait shows only that a channel was used, so waits count only where there is no
/// sample.
Weights weights_in(const Traffic& traffic) {
  const bool has_samples = std::ranges::any_of(traffic.samples, [](uint64_t count) { return count > 0; });
  Weights weights{};
  for (size_t channel = 0; channel < channel_count; ++channel) {
    const uint64_t samples = channel < traffic.samples.size() ? traffic.samples[channel] : 0;
    weights[channel] = static_cast<double>(has_samples ? samples : traffic.blocked_on >> channel & 1);
  }
  return weights;
}

/// Without any weight they are unknown.
void deal_bytes(uint64_t count, const Weights& weights, Bytes& bytes) {
  double sum = 0;
  for (const double weight : weights) sum += weight;
  if (sum == 0) {
    bytes.unknown += count;
    return;
  }
  for (size_t channel = 0; channel < channel_count; ++channel)
    bytes.by_channel[channel] += static_cast<uint64_t>(static_cast<double>(count) * (weights[channel] / sum));
}

/// On a disk or a file server, each page that is written counts once until it is stored.
Bytes written_by(const Thread& thread) {
  Bytes bytes;
  bytes[Channel::file] = std::min(thread.written_bytes, thread.writes.stored_bytes);
  Weights weights = weights_in(thread.writes);
  const bool has_other_channels =
      std::any_of(weights.begin() + 1, weights.end(), [](double weight) { return weight > 0; });
  if (has_other_channels && bytes[Channel::file] > 0) weights.front() = 0;
  deal_bytes(thread.written_bytes - bytes[Channel::file], weights, bytes);
  return bytes;
}

Bytes read_by(const Thread& thread, const Bytes& written) {
  Weights weights = weights_in(thread.reads);
  // Reads without any sign are of cached files, unless as much went out that no file took.
  const bool has_no_sign = std::ranges::count(weights, 0.0) == channel_count;
  if (has_no_sign && written.unknown < thread.read_bytes / 2) weights.front() = 1;
  Bytes bytes;
  deal_bytes(thread.read_bytes, weights, bytes);
  // A mapped file is read by no call.
  bytes[Channel::file] = std::max(bytes[Channel::file], thread.reads.stored_bytes);
  return bytes;
}

}  // namespace

void Bytes::operator+=(const Bytes& more) {
  for (size_t channel = 0; channel < channel_count; ++channel)
    by_channel[channel] += more.by_channel[channel];
  unknown += more.unknown;
}

Moved moved_by(const Thread& thread, bool has_traffic) {
  if (!has_traffic) return {{{thread.read_bytes}}, {{thread.written_bytes}}};
  const Bytes written = written_by(thread);
  return {read_by(thread, written), written};
}

}  // namespace jobwake
