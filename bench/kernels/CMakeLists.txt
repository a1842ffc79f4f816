find_package(benchmark REQUIRED)

add_library(vpgcr_bench_kernels STATIC kernels.cpp timer.cpp ../peers/eigen_baseline.cpp)
target_link_libraries(vpgcr_bench_kernels PRIVATE vpgcr_core vpgcr_settings benchmark::benchmark Eigen3::Eigen)

if(VPGCR_WITH_CUDA)
  vpgcr_add_cuda_sources(vpgcr_bench_kernels ../peers/cg_kernels.cu)
  target_sources(vpgcr_bench_kernels PRIVATE ../peers/cusparse_baseline.cpp)
  target_link_libraries(vpgcr_bench_kernels PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cusparse)
endif()
