# The compiled files of a wheel.

# The names of these libraries change with each distribution, so the wheel takes its own along.
function(bundle library)
  get_target_property(type ${library} TYPE)
  if(type STREQUAL "SHARED_LIBRARY")
    get_target_property(location ${library} LOCATION)
    file(REAL_PATH ${location} location)
    install(FILES ${location} DESTINATION vpgcr/lib RENAME $<TARGET_SONAME_FILE_NAME:${library}> COMPONENT wheel)
  endif()
endfunction()

bundle(fmt::fmt)
file(REAL_PATH ${LIBZIP_LIBRARY} libzip)
if(libzip MATCHES "libzip\\.so\\.[0-9]+")
  install(FILES ${libzip} DESTINATION vpgcr/lib RENAME ${CMAKE_MATCH_0} COMPONENT wheel)
endif()
# The extra `cudss` puts its library here, beside the package. The module and both programs load it by name.
set(cudss_folder nvidia/cu13/lib)
set_target_properties(vpgcr_python PROPERTIES INSTALL_RPATH "$ORIGIN/lib;$ORIGIN/../${cudss_folder}")
install(TARGETS vpgcr_python LIBRARY DESTINATION vpgcr COMPONENT wheel)

if(NOT TARGET vpgcr_cli)
  return()
endif()
find_package(benchmark REQUIRED)
bundle(benchmark::benchmark)

set(search_path $ORIGIN/../lib $ORIGIN/../../${cudss_folder})
set_target_properties(vpgcr_cli PROPERTIES INSTALL_RPATH "${search_path}")
if(VPGCR_WITH_CUDA)
  # cuBLAS and cuSPARSE are too large to take along. They come from the toolkit, or from NVIDIA's wheels.
  list(APPEND search_path ${CUDAToolkit_LIBRARY_DIR} /usr/local/cuda/lib64
                          $ORIGIN/../../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib)
endif()
set_target_properties(vpgcr_bench_cli PROPERTIES INSTALL_RPATH "${search_path}")
add_dependencies(vpgcr_python vpgcr_cli)
install(TARGETS vpgcr_cli vpgcr_bench_cli RUNTIME DESTINATION vpgcr/bin COMPONENT wheel)
