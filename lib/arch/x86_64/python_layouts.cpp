#include "lib/arch/python_layouts.hpp"

#include <array>

namespace jobwake::python {
namespace {

constexpr std::array<Layout, 5> known_layouts{{
    // clang-format off
    {9,  {32, 0, 8},        {176, -1, 24, -1},  {24, 32, 104, 1, -1, 0, 116, 1}, {112, 104, 40, 120, 48, LineFormat::increments}, {48, 72}, {640, 16, -1, 0}},
    {10, {32, 0, 8},        {176, -1, 24, -1},  {24, 32, 96, 2, -1, 0, 108, 0},  {112, 104, 40, 120, 48, LineFormat::ranges},     {48, 72}, {640, 16, -1, 0}},
    {11, {40, 0, 16},       {152, 160, 56, 8},  {48, 32, 56, 0, 68, 1, 69, 0},   {128, 112, 72, 136, 184, LineFormat::locations}, {48, 72}, {672, 80, 75, -1}},
    {12, {40, 0, 72},       {136, 144, 56, 0},  {8, 0, 56, 0, 70, 3, 70, 3},     {128, 112, 68, 136, 192, LineFormat::locations}, {40, 56}, {136, 72, 67, -1}},
    {13, {632, 7264, 7344}, {152, 160, 72, -1}, {8, 0, 56, 0, 70, 3, 70, 3},     {128, 112, 68, 136, 200, LineFormat::locations}, {40, 56}, {7424, 72, 67, -2}},
    // clang-format on
}};

constexpr std::array<uint64_t, 2> tid_offsets_of_glibc_and_musl{720, 48};

}  // namespace

std::span<const Layout> layouts() { return known_layouts; }

std::span<const uint64_t> tid_offsets() { return tid_offsets_of_glibc_and_musl; }

}  // namespace jobwake::python
