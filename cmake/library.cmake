# libvpgcr.so, which users link: the objects of vpgcr_core and the C interface, with only the public names visible.
add_library(vpgcr SHARED src/c/c_interface.cpp)
add_library(vpgcr::vpgcr ALIAS vpgcr)
# The C interface never breaks, so the SOVERSION stays. exports.map.in gives C++ a version of its own.
set_target_properties(vpgcr PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
# CMake refuses a C++ feature in a folder that has only C or Fortran.
target_compile_features(vpgcr INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)
target_include_directories(vpgcr PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(vpgcr PRIVATE -Wl,--whole-archive vpgcr_core -Wl,--no-whole-archive vpgcr_settings)

configure_file(cmake/exports.map.in exports.map @ONLY)
target_link_options(vpgcr PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.map)
set_property(TARGET vpgcr PROPERTY LINK_DEPENDS ${PROJECT_BINARY_DIR}/exports.map)
