# These link libvpgcr.so as a user does, so a public name that it fails to export shows here.
vpgcr_add_test(interfaces_test SOURCES c_test.cpp eigen_test.cpp LIBRARIES vpgcr::vpgcr Eigen3::Eigen)
if(VPGCR_WITH_CUDA)
  target_link_libraries(interfaces_test PRIVATE CUDA::cudart_static)
endif()

# Passes if the command prints `pattern`, and neither a failed check nor a sanitizer's report.
function(add_output_test name pattern)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "${pattern}" FAIL_REGULAR_EXPRESSION "Failed|Sanitizer|runtime error")
endfunction()

function(test_example language pattern)
  target_link_libraries(example_${language} PRIVATE vpgcr_checks)
  target_compile_options(example_${language} PRIVATE -O0)
  add_output_test(Example.${language} "${pattern}" example_${language})
endfunction()

add_subdirectory(${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/examples)
set_target_properties(example_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
test_example(c "^converged: x = 1.000 2.000 3.000")
test_example(eigen "^converged: x.0. = 50\n")

if(NOT TARGET vpgcr::fortran)
  add_test(NAME Fortran.NeedsACompiler COMMAND ${CMAKE_COMMAND} -E false)
  set_tests_properties(Fortran.NeedsACompiler PROPERTIES SKIP_RETURN_CODE 1)
  return()
endif()
test_example(fortran "^converged: x = 1.000 2.000 3.000")

add_executable(fortran_test fortran_test.f90)
target_link_libraries(fortran_test PRIVATE vpgcr::fortran vpgcr_checks)
target_compile_options(fortran_test PRIVATE -O0)
add_test(NAME Fortran.Module COMMAND fortran_test)
add_output_test(Fortran.StopsOnAnErrorWithoutStat "^vpgcr: there is no option 'speed'.*STOP" fortran_test stop)
