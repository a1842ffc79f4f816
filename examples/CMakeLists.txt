# Builds by itself against an installed vpgcr, or as part of vpgcr's tests.
cmake_minimum_required(VERSION 3.22)
project(vpgcr_examples LANGUAGES C CXX)
include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
endif()

if(NOT TARGET vpgcr::vpgcr)
  find_package(vpgcr REQUIRED)
endif()

add_executable(example_c solve.c)
target_link_libraries(example_c PRIVATE vpgcr::vpgcr)

find_package(Eigen3 REQUIRED NO_MODULE)
add_executable(example_eigen eigen.cpp)
target_link_libraries(example_eigen PRIVATE vpgcr::vpgcr Eigen3::Eigen)

if(TARGET vpgcr::fortran)
  add_executable(example_fortran solve.f90)
  target_link_libraries(example_fortran PRIVATE vpgcr::fortran)
endif()
