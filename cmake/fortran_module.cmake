# Defines vpgcr::fortran. A .mod file suits only the compiler that wrote it, so the installed package too
# compiles the module, with its user's compiler.
function(vpgcr_add_fortran_module source)
  add_library(vpgcr_fortran STATIC EXCLUDE_FROM_ALL ${source})
  set(modules ${CMAKE_CURRENT_BINARY_DIR}/vpgcr_fortran_modules)
  file(MAKE_DIRECTORY ${modules})
  set_target_properties(vpgcr_fortran PROPERTIES
    Fortran_FORMAT FREE Fortran_MODULE_DIRECTORY ${modules} POSITION_INDEPENDENT_CODE ON)
  target_include_directories(vpgcr_fortran INTERFACE ${modules})
  target_link_libraries(vpgcr_fortran PUBLIC vpgcr::vpgcr)

  # Not an alias, which would keep a user from exporting a library that links it.
  add_library(vpgcr::fortran INTERFACE IMPORTED GLOBAL)
  target_link_libraries(vpgcr::fortran INTERFACE vpgcr_fortran)
endfunction()
