// `jobwake cubins`. The kernels of a large library take hundreds of megabytes, so the output comes in pieces.
#pragma once

#include <functional>

#include "analyzer/cubins/listing.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

void write_listing_text(const Listing& listing, const TextSink& sink);
void write_listing_json(const Listing& listing, const TextSink& sink);

}  // namespace jobwake
