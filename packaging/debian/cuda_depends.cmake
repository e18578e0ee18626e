# Run by cpack: makes the package depend on those that hold the CUDA libraries of the GPU worker. dpkg-shlibdeps passes
# over a library in silence if its package has no shlibs file, or if it has no package at all.
set(worker ${CPACK_TEMPORARY_DIRECTORY}/usr/bin/simq-worker-cuda)
if(NOT EXISTS ${worker})
    return()
endif()

execute_process(COMMAND ldd ${worker} OUTPUT_VARIABLE linked COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "/[^ \n]*/lib(cu|nv)[A-Za-z]+\\.so[.0-9]*" libraries "${linked}")
foreach(library ${libraries})
    file(REAL_PATH ${library} library)
    execute_process(COMMAND dpkg-query --search ${library} OUTPUT_VARIABLE found ERROR_QUIET)
    if(found MATCHES "^([a-z0-9.+-]+)[:,]")
        string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ${CMAKE_MATCH_1}")
    else()
        message(WARNING "No Debian package holds ${library}, so this one cannot depend on it. "
            "A box that is to use its GPU needs the same toolkit in the same place.")
    endif()
endforeach()
