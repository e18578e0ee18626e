# FFTW is under the GPL, so nothing but the CPU worker links it.
pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3 fftw3f)
find_library(SIMQD_FFTW_OMP fftw3_omp HINTS ${fftw_LIBDIR} REQUIRED)
find_library(SIMQD_FFTWF_OMP fftw3f_omp HINTS ${fftw_LIBDIR} REQUIRED)

simqd_library(cpu)
target_link_libraries(cpu PUBLIC sim PRIVATE ${SIMQD_FFTW_OMP} ${SIMQD_FFTWF_OMP} PkgConfig::fftw OpenMP::OpenMP_C)
# Vectors are passed by value only to functions that are always inlined, where no calling convention applies.
target_compile_options(cpu PRIVATE -Wno-psabi)
