find_package(GTest REQUIRED)
include(GoogleTest)

# vpgcr_add_test(NAME SOURCES ... LIBRARIES ... [ALONE FILTER])
function(vpgcr_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" ALONE "SOURCES;LIBRARIES")
  add_executable(${name} ${test_SOURCES})
  target_link_libraries(${name} PRIVATE vpgcr_settings ${test_LIBRARIES} GTest::gtest_main)
  # Test bodies are not worth the optimiser's time.
  target_compile_options(${name} PRIVATE -O0)
  set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  gtest_discover_tests(${name} ${discovery} TEST_FILTER "*-${test_ALONE}")
  if(test_ALONE)
    gtest_discover_tests(${name} ${discovery} TEST_FILTER ${test_ALONE} PROPERTIES RUN_SERIAL ON)
  endif()
endfunction()

add_subdirectory(io)
add_subdirectory(gallery)
add_subdirectory(api)
add_subdirectory(runtime)
add_subdirectory(bench)
add_subdirectory(interfaces)
add_subdirectory(petsc)

vpgcr_add_test(internal_test
  SOURCES backend/backend_test.cpp matrices/sparse_test.cpp preconditioners/preconditioner_test.cpp
          preconditioners/nesting_test.cpp preconditioners/ordering_test.cpp solvers/gcr_test.cpp
          solvers/pace_test.cpp
  LIBRARIES vpgcr_core)

# Gives clang-tidy the flags of a program that the packaging tests build.
add_library(packaging_user OBJECT EXCLUDE_FROM_ALL packaging/spans.cpp)
target_link_libraries(packaging_user PRIVATE vpgcr::vpgcr vpgcr_settings)
