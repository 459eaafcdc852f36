// NVIDIA's architectures, by names such as sm_86, sm_90a and sm_100f.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace jobwake {

/// 90 for sm_90a; 0 for a name of another form.
uint32_t sm_number(std::string_view arch);

/// Empty unless the bytes are a cubin.
std::string arch_of_cubin(std::string_view bytes);

/// Whether a GPU runs machine code of that architecture.
bool runs_cubin(std::string_view gpu, std::string_view code);
/// Whether its driver can compile PTX of that architecture for it.
bool compiles_ptx(std::string_view gpu, std::string_view code);

}  // namespace jobwake
