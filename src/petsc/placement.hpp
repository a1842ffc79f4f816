// Shares the cards and the cores of a node among its ranks.
#pragma once

#include "vpgcr/options.hpp"

namespace vpgcr::petsc {

/// Collective on PETSC_COMM_WORLD. It is done on loading, since a subdomain's PC sees only its own rank.
void find_place_on_node();

/// `options` with this rank's card in place of the devices auto and cuda, and with its share of the threads.
Options placed(Options options);

}  // namespace vpgcr::petsc
