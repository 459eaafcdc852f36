#include "lib/recording/libraries.hpp"

#include <initializer_list>

#include <algorithm>
#include "lib/sys/text.hpp"

namespace jobwake {

std::string_view census_kind(std::string_view module_path) {
  const std::string_view file = base_name(module_path);
  const auto is_one_of = [&](std::initializer_list<std::string_view> starts) {
    return std::any_of(starts.begin(), starts.end(), [&](auto start) { return file.starts_with(start); });
  };
  // The bindings for other languages, and the parts of one library, would each count it again.
  if (is_one_of({"libmpi.", "libmpi-", "libmpich.", "libmpi_abi.", "libmpi_cray", "libmpi_gnu",
                 "libmpi_intel", "libmpi_nvidia", "libmpi_ibm."}))
    return "mpi";
  if (is_one_of({"libblas.", "libblas64", "libopenblas", "libscipy_openblas", "libmkl_rt", "libmkl_core",
                 "libblis", "libflexiblas", "libatlas", "libsatlas", "libtatlas", "libsci_", "libarmpl",
                 "libessl"}))
    return "blas";
  if (is_one_of({"libcuda.", "libcudart", "libcublas.", "libcublas-", "libcudnn.", "libcufft", "libcurand",
                 "libcusolver", "libcusparse", "libcutensor", "libnccl", "libnvrtc.", "libnvshmem"}))
    return "cuda";
  return "";
}

}  // namespace jobwake
