// Whether the MPI in use can be handed device memory.
#pragma once

namespace sparsa::mpi {

/// What SPARSA_MPI_GPU_AWARE says, or else what MPI says for the kind of GPU that sparsa was built
/// for. MPI must be running.
bool takes_device_memory();

}  // namespace sparsa::mpi
