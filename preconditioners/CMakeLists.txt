target_sources(vpgcr_core PRIVATE
  amg/aggregation.cpp
  amg/amg.cpp
  amg/level.cpp
  ams/ams.cpp
  ams/edge_space.cpp
  ams/fit.cpp
  ams/gradient_space.cpp
  ams/thin_layers.cpp
  ams/vector_fields.cpp
  block_inverse.cpp
  chebyshev.cpp
  ilu.cpp
  lu.cpp)
