# Warnings and sanitizers, for each language but CUDA. Users of the library inherit none of it.
add_library(vpgcr_checks INTERFACE)
set(gnu_fortran $<COMPILE_LANG_AND_ID:Fortran,GNU>)
set(checked $<OR:$<COMPILE_LANGUAGE:C,CXX>,${gnu_fortran}>)
target_compile_options(vpgcr_checks INTERFACE
  "$<${checked}:-Wall;-Wextra;-Wpedantic>" $<${gnu_fortran}:-std=f2008>)

if(VPGCR_WARNINGS_AS_ERRORS)
  target_compile_options(vpgcr_checks INTERFACE $<${checked}:-Werror>)
endif()

if(VPGCR_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(vpgcr_checks INTERFACE "$<${checked}:${sanitizers}>" $<${gnu_fortran}:-fcheck=bounds,pointer>)
  target_link_options(vpgcr_checks INTERFACE ${sanitizers})
endif()

# What the project's own C++ compiles with.
add_library(vpgcr_settings INTERFACE)
target_compile_features(vpgcr_settings INTERFACE cxx_std_20)
target_include_directories(vpgcr_settings INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
target_link_libraries(vpgcr_settings INTERFACE vpgcr_checks OpenMP::OpenMP_CXX fmt::fmt)

if(VPGCR_WITH_CUDA)
  target_compile_definitions(vpgcr_settings INTERFACE VPGCR_WITH_CUDA)
endif()
