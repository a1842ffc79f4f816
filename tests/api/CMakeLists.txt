vpgcr_add_test(api_test
  SOURCES support.cpp gpu_memory.cpp inputs_test.cpp layouts_test.cpp methods_test.cpp properties_test.cpp
          repeated_test.cpp usage_test.cpp
  LIBRARIES vpgcr_core $<$<BOOL:${VPGCR_WITH_CUDA}>:CUDA::cudart_static>
  # It reads the free memory of the whole card.
  ALONE *AThousandSolvers*/cuda)
