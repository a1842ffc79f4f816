find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET HINTS ${nanobind_folder})
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "The Python module needs nanobind: ${Python_EXECUTABLE} -m pip install nanobind")
endif()

nanobind_add_module(vpgcr_python NB_SUPPRESS_WARNINGS NOMINSIZE module.cpp)
target_link_libraries(vpgcr_python PRIVATE vpgcr_core vpgcr_settings)
# The CUDA runtime inside must not meet that of CuPy or PyTorch.
target_link_options(vpgcr_python PRIVATE LINKER:--exclude-libs,ALL)
# It runs a few times for each solve, which is not worth the optimiser's time.
target_compile_options(vpgcr_python PRIVATE -O0)
if(TARGET nanobind-static)
  target_compile_options(nanobind-static PRIVATE -O0)
endif()

# With PYTHONPATH=build/python the package is imported from the build tree.
set(package ${PROJECT_BINARY_DIR}/python/vpgcr)
set_target_properties(vpgcr_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS vpgcr/*.py vpgcr/*.pyi vpgcr/py.typed)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)

if(SKBUILD)
  include(wheel.cmake)
endif()
