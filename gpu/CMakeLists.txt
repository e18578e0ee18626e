simqd_library(gpu)
# Never libcuda itself: a program that links it does not even start on a box with no driver.
target_link_libraries(gpu PUBLIC sim CUDA::cufft)
