cmake_minimum_required(VERSION 3.22)
project(vpgcr VERSION 0.5.0 LANGUAGES CXX
  DESCRIPTION "Mixed-precision solver of large sparse linear systems, for the GPU and the CPU")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  # The build type is the other project's to set, but a solver without optimisation is of no use to it.
  add_compile_options(-O3)
  add_compile_definitions(NDEBUG)
endif()

option(VPGCR_BUILD_CLI "Build the vpgcr program" ${PROJECT_IS_TOP_LEVEL})
option(VPGCR_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(VPGCR_BUILD_PYTHON "Build the Python module" OFF)
option(VPGCR_INSTALL "Add the install rules and CPack" ${PROJECT_IS_TOP_LEVEL})
option(VPGCR_WARNINGS_AS_ERRORS "Fail the build on any compiler warning" OFF)
option(VPGCR_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

if(SKBUILD)
  # A wheel holds only what src/python installs.
  set(VPGCR_INSTALL OFF)
endif()

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
include(cmake/libzip.cmake)

if(VPGCR_BUILD_TESTS)
  enable_testing()
  enable_language(C)
endif()

include(GNUInstallDirs)
include(cmake/cuda.cmake)
include(cmake/settings.cmake)

add_library(vpgcr_host OBJECT
  backend/host/cgroup.cpp backend/host/event_count.cpp backend/host/host_memory.cpp backend/host/team.cpp backend/host/threads.cpp)
target_link_libraries(vpgcr_host PUBLIC vpgcr_settings)
add_subdirectory(matrices/io)
add_subdirectory(matrices/gallery)

# The whole library, with its internals open to the program, the benchmarks and the tests.
add_library(vpgcr_core STATIC $<TARGET_OBJECTS:vpgcr_host> $<TARGET_OBJECTS:vpgcr_io> $<TARGET_OBJECTS:vpgcr_gallery>)
target_compile_features(vpgcr_core PUBLIC cxx_std_20)
target_include_directories(vpgcr_core PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(vpgcr_core PRIVATE vpgcr_settings Eigen3::Eigen ZLIB::ZLIB vpgcr_libzip ${CMAKE_DL_LIBS})
# Eigen would start OpenMP's threads, which backend/host/threads.hpp is there to avoid.
target_compile_definitions(vpgcr_core PRIVATE EIGEN_DONT_PARALLELIZE)
set_property(SOURCE src/api/solver.cpp PROPERTY COMPILE_DEFINITIONS VPGCR_VERSION="${PROJECT_VERSION}")
add_subdirectory(backend)
# Each file in these folders belongs to the library, so that a new algorithm need not be listed.
file(GLOB_RECURSE algorithms CONFIGURE_DEPENDS solvers/*.cpp preconditioners/*.cpp src/strategy/*.cpp src/api/*.cpp)
file(GLOB formats CONFIGURE_DEPENDS matrices/*.cpp matrices/distributed/*.cpp)
target_sources(vpgcr_core PRIVATE ${algorithms} ${formats})
if(VPGCR_WITH_CUDA)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS backend/*.cu matrices/*.cu solvers/*.cu preconditioners/*.cu)
  vpgcr_add_cuda_sources(vpgcr_core ${kernels})
endif()

include(cmake/factors.cmake)
include(cmake/precompiled.cmake)
include(cmake/library.cmake)
include(cmake/fortran.cmake)

if(VPGCR_BUILD_CLI)
  add_subdirectory(src/cli)
  add_subdirectory(bench)
  add_subdirectory(bench/peers)
endif()

if(VPGCR_BUILD_PYTHON)
  add_subdirectory(src/python)
endif()
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME petsc)
add_subdirectory(src/petsc)

if(VPGCR_INSTALL)
  include(cmake/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/debian.cmake)
  endif()
endif()

if(VPGCR_BUILD_TESTS)
  add_subdirectory(tests)
endif()
