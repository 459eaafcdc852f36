// `jobwake cubins`. The kernels of a large library take hundreds of megabytes, so the output comes in pieces.
#pragma once

#include <functional>

#include "analyzer/gpu/listing.hpp"

namespace jobwake {

using Sink = std::function<void(std::string_view)>;

void write_listing_text(const Listing& listing, const Sink& sink);
void write_listing_json(const Listing& listing, const Sink& sink);

}  // namespace jobwake
