# `cpack` in a build directory makes simqd_VERSION_ARCH.deb there.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The simqd contributors <simqd@example.org>" CACHE STRING "Who answers for the package")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "job server for physics simulations")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "\
simqd turns one GPU box into a lab's simulation service. Jobs are posted as
JSON, queued by fair share and run, and their arrays and plots are downloaded.
They are saved as they go, and resume after a restart or a crash.
")
if(SIMQD_HAS_CUDA)
    string(APPEND CPACK_DEBIAN_PACKAGE_DESCRIPTION "\nThis build has the GPU worker, for CUDA ${CUDAToolkit_VERSION}.")
    # Only suggested, since apt would otherwise put a second driver beside one that it does not know of.
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS libcuda1)
else()
    string(APPEND CPACK_DEBIAN_PACKAGE_DESCRIPTION "\nThis build runs jobs on the CPU only.")
endif()
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

# The libraries are read off the programs. Beside them, plots need their font, and postinst makes the user.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "fonts-dejavu-core, systemd | systemd-standalone-sysusers | systemd-sysusers")

set(control conffiles postinst prerm postrm)
list(TRANSFORM control PREPEND ${CMAKE_CURRENT_LIST_DIR}/ OUTPUT_VARIABLE CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/finish.cmake ${CMAKE_CURRENT_LIST_DIR}/cuda_depends.cmake)
include(CPack)
