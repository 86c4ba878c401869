// The standard has no such question, so each MPI is asked in its own way.

#include "mpi/gpu_aware.hpp"

#include <mpi.h>

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <cstdlib>
#include <string>
#include <string_view>

namespace sparsa::mpi {
namespace {

#if defined(OMPI_HAVE_MPI_EXT_CUDA) && !SPARSA_MPI_FOR_HIP

/// The bytes of a control variable, up to the first that is zero.
std::string setting(const char* name) {
  std::string value;
  int index = 0;
  int count = 0;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  if (MPI_T_cvar_get_index(name, &index) == MPI_SUCCESS &&
      MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count) == MPI_SUCCESS) {
    value.resize(count * sizeof(double));
    MPI_T_cvar_read(handle, value.data());
    MPI_T_cvar_handle_free(&handle);
  }
  return value.substr(0, value.find('\0'));
}

/// Before version 5 the query says only how Open MPI was built, and CUDA may be switched off. It
/// also says yes where the list of transports leaves out smcuda, and the others then crash.
bool says_so() {
  int level = 0;
  MPI_Query_thread(&level);
  if (MPIX_Query_cuda_support() == 0 || MPI_T_init_thread(level, &level) != MPI_SUCCESS) {
    return false;
  }
  const bool is_on = OMPI_MAJOR_VERSION >= 5 || !setting("opal_cuda_support").empty();
  const std::string transports = setting("btl");
  MPI_T_finalize();
  const bool names_exceptions = transports.empty() || transports.starts_with('^');
  return is_on && names_exceptions == (transports.find("smcuda") == std::string::npos);
}

#elif defined(OMPI_HAVE_MPI_EXT_ROCM) && SPARSA_MPI_FOR_HIP

bool says_so() { return MPIX_Query_rocm_support() != 0; }

#elif defined(MPIX_GPU_SUPPORT_HIP)  // MPICH 4, and those that derive from it.

bool says_so() {
  int supported = 0;
  MPIX_GPU_query_support(SPARSA_MPI_FOR_HIP ? MPIX_GPU_SUPPORT_HIP : MPIX_GPU_SUPPORT_CUDA,
                         &supported);
  return supported != 0;
}

#else

bool says_so() { return false; }

#endif

}  // namespace

bool takes_device_memory() {
  static const bool answer = [] {
    const char* const chosen = std::getenv("SPARSA_MPI_GPU_AWARE");
    return chosen != nullptr && *chosen != '\0' ? std::string_view(chosen) == "1" : says_so();
  }();
  return answer;
}

}  // namespace sparsa::mpi
