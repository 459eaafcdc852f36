#include "lib/recording/libraries.hpp"

#include "lib/sys/text.hpp"

namespace jobwake {

std::string_view census_kind(std::string_view module_path) {
  const std::string_view file = base_name(module_path);
  // The bindings for other languages, and the parts of one library, would each count it again.
  if (starts_with_any(file, {"libmpi.", "libmpi-", "libmpich.", "libmpi_abi.", "libmpi_cray", "libmpi_gnu",
                             "libmpi_intel", "libmpi_nvidia", "libmpi_ibm."}))
    return "mpi";
  if (starts_with_any(file, {"libblas.", "libblas64", "libopenblas", "libscipy_openblas", "libmkl_rt",
                             "libmkl_core", "libblis", "libflexiblas", "libatlas", "libsatlas", "libtatlas",
                             "libsci_", "libarmpl", "libessl"}))
    return "blas";
  if (starts_with_any(
          file, {"libcuda.", "libcudart", "libcublas.", "libcublas-", "libcudnn.", "libcufft", "libcurand",
                 "libcusolver", "libcusparse", "libcutensor", "libnccl", "libnvrtc.", "libnvshmem"}))
    return "cuda";
  return "";
}

}  // namespace jobwake
