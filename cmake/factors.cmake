# The optional libraries behind sparse factors. METIS is linked. MUMPS is loaded at run time, so that it can live beside
# PETSc's, and only its headers are needed here. cuDSS needs nothing at all.
option(VPGCR_MUMPS "Factor with MUMPS on the CPU, if its headers are found" ON)
option(VPGCR_METIS "Order the factors with METIS, if it is found" ON)
file(GLOB factor_sources ${PROJECT_SOURCE_DIR}/preconditioners/direct/*.cpp)

function(vpgcr_factor_with name folder)
  set_property(SOURCE ${factor_sources} APPEND PROPERTY COMPILE_DEFINITIONS VPGCR_WITH_${name})
  set_property(SOURCE ${factor_sources} APPEND PROPERTY COMPILE_OPTIONS -idirafter${folder})
endfunction()

find_path(MUMPS_INCLUDE_DIR zmumps_c.h PATH_SUFFIXES MUMPS)
if(VPGCR_MUMPS AND MUMPS_INCLUDE_DIR)
  vpgcr_factor_with(MUMPS ${MUMPS_INCLUDE_DIR})
else()
  message(STATUS "vpgcr: without MUMPS, the preconditioner direct is missing on the CPU")
endif()

find_path(METIS_INCLUDE_DIR metis.h)
find_library(METIS_LIBRARY metis)
if(VPGCR_METIS AND METIS_INCLUDE_DIR AND METIS_LIBRARY)
  vpgcr_factor_with(METIS ${METIS_INCLUDE_DIR})
  target_link_libraries(vpgcr_core PRIVATE ${METIS_LIBRARY})
else()
  message(STATUS "vpgcr: without METIS, large factorisations are slower")
endif()
