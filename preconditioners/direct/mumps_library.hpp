#pragma once

// MUMPS, as loaded at run time. The build needs only its headers.

#include <cmumps_c.h>
#include <dmumps_c.h>
#include <smumps_c.h>
#include <zmumps_c.h>

#include <string>
#include <tuple>

#include "backend/scalar.hpp"

namespace vpgcr::mumps {

template <class T>
inline constexpr int arithmetic = 2 * is_complex<T> + std::is_same_v<Real<T>, double>;
template <class T>
using Parameters =
    std::tuple_element_t<arithmetic<T>,
                         std::tuple<SMUMPS_STRUC_C, DMUMPS_STRUC_C, CMUMPS_STRUC_C, ZMUMPS_STRUC_C>>;

enum Job : std::int8_t { initialise = -1, release = -2, analyse = 1, factorise = 2, substitute = 3 };

/// Runs `parameters->job`. Calls take turns, since instances of MUMPS share their state.
void call(int arithmetic, void* parameters, int blas_threads);

}  // namespace vpgcr::mumps
