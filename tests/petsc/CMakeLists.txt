# The programs that the tests in this folder run, beside the plug-in of their kind.
get_property(kinds GLOBAL PROPERTY VPGCR_PETSC_KINDS)
if(NOT kinds)
  return()
endif()

add_library(vpgcr_three_cards MODULE three_cards.cpp)
target_link_libraries(vpgcr_three_cards PRIVATE vpgcr_settings)
set_target_properties(vpgcr_three_cards PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(vpgcr_petsc_tests)
add_dependencies(vpgcr_petsc_tests vpgcr_petsc vpgcr_three_cards)

set(is_first ON)
foreach(kind IN LISTS kinds)
  # It knows nothing of vpgcr, as a user's program does not.
  set(driver vpgcr_driver_${kind})
  add_executable(${driver} driver.cpp)
  target_link_libraries(${driver} PRIVATE vpgcr_with_${kind} vpgcr_settings)
  target_compile_options(${driver} PRIVATE -O0)
  set_target_properties(${driver} PROPERTIES
    OUTPUT_NAME driver RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${kind} EXPORT_COMPILE_COMMANDS ${is_first})
  add_dependencies(vpgcr_petsc_tests ${driver})
  set(is_first OFF)
endforeach()
