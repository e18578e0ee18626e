add_executable(simq-baselines baselines.cu)
target_link_libraries(simq-baselines PRIVATE CUDA::cufft)
