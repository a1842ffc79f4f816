vpgcr_add_test(api_test
  SOURCES support.cpp inputs_test.cpp methods_test.cpp properties_test.cpp usage_test.cpp
  LIBRARIES vpgcr_core)
