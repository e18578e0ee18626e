cmake_minimum_required(VERSION 3.25)
project(simqd VERSION 0.1.0 LANGUAGES C)

set(SIMQD_CUDA AUTO CACHE STRING "Build the GPU worker: ON, OFF, or AUTO to do so if there is a CUDA toolkit")
option(SIMQD_WERROR "Treat warnings as errors" OFF)
option(SIMQD_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(SIMQD_FUZZ "Build the fuzzers, which takes clang" OFF)
option(SIMQD_TESTS "Build the tests" ON)
option(SIMQD_CLIENT_ONLY "Build simq alone, which needs only libcurl and cJSON" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${SIMQD_WERROR})
# simqd looks for its workers beside itself.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/compiler.cmake)
if(SIMQD_CLIENT_ONLY)
    add_subdirectory(client)
    return()
endif()
include(cmake/cuda.cmake)

find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(cjson REQUIRED IMPORTED_TARGET libcjson)

# A folder is a library of all the sources in it and below it, so a new job type needs no line in any of these files.
function(simqd_library name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cu)
    list(FILTER sources EXCLUDE REGEX "/main\\.c$")
    add_library(${name} STATIC ${sources})
endfunction()

foreach(folder base formats sim cpu worker db queue api daemon client)
    add_subdirectory(${folder})
endforeach()
if(SIMQD_HAS_CUDA)
    add_subdirectory(gpu)
    add_subdirectory(bench)
endif()

add_subdirectory(packaging)

if(SIMQD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
