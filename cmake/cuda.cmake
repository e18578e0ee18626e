# Sets SIMQD_HAS_CUDA, and enables the language if it is true.
set(SIMQD_HAS_CUDA OFF)
if(NOT SIMQD_CUDA)
    return()
endif()

# NVIDIA's installer leaves nvcc off the PATH.
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(nvcc nvcc PATHS /usr/local/cuda/bin)
    if(nvcc)
        set(ENV{CUDACXX} ${nvcc})
    endif()
endif()
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
    if(NOT SIMQD_CUDA STREQUAL "AUTO")
        message(FATAL_ERROR "SIMQD_CUDA is on, but no CUDA toolkit was found. Set CUDACXX to its nvcc.")
    endif()
    message(STATUS "No CUDA toolkit: building for the CPU only")
    # Look again next time, in case one has been installed since.
    unset(CMAKE_CUDA_COMPILER CACHE)
    return()
endif()

# Machine code for each generation of card that the toolkit knows: Volta (not in CUDA 13), Turing, Ampere (whose code Ada
# runs too), Hopper, and Blackwell's two lines (from CUDA 12.8). Later cards compile the PTX of the last at first use.
# Pascal lacks __grid_constant__. Each adds to the time of a build, so CUDAARCHS=native is the quick way for one box.
function(simqd_default_architectures result)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "[0-9]+" known "${known}")
    list(FILTER known INCLUDE REGEX "^(70|75|80|90|100|120)$")
    list(SORT known COMPARE NATURAL)
    list(POP_BACK known newest)
    list(TRANSFORM known APPEND -real)
    set(${result} ${known} ${newest} PARENT_SCOPE)
endfunction()

# CMake itself reads CUDAARCHS only when a build directory is new.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES "$ENV{CUDAARCHS}" CACHE STRING "The cards to build for")
elseif(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    simqd_default_architectures(CMAKE_CUDA_ARCHITECTURES)
endif()
set(CMAKE_CUDA_STANDARD 17)
enable_language(CXX)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;-Wno-deprecated-gpu-targets;--extended-lambda;-Xcompiler=-Wall>")
set(SIMQD_HAS_CUDA ON)
