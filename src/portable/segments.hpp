// for_each_run, reduce_rows, count_outputs and fill_outputs, on the back end of the present pass.
#pragma once

#include "portable/target.hpp"

#ifdef SPARSA_GPU_PASS
#include "gpu/primitives/segments.cuh"
#else
#include "cpu/segments.hpp"
#endif
