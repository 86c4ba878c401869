// The types for which the library's templates are compiled.
#pragma once

#include <complex>
#include <cstdint>

#define SPARSA_FOR_EACH_INDEX(X) X(std::int32_t) X(std::int64_t)

#define SPARSA_FOR_EACH_VALUE(X) X(float) X(double) X(std::complex<float>) X(std::complex<double>)

#define SPARSA_FOR_EACH_VALUE_WITH(X, I) \
  X(float, I) X(double, I) X(std::complex<float>, I) X(std::complex<double>, I)

#define SPARSA_FOR_EACH_VALUE_AND_INDEX(X) \
  SPARSA_FOR_EACH_VALUE_WITH(X, std::int32_t) SPARSA_FOR_EACH_VALUE_WITH(X, std::int64_t)
