# What `cmake --install` puts in place for the server, and the Debian package that `cpack` makes of that.
include(GNUInstallDirs)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

install(TARGETS simqd simq-worker-cpu)
if(SIMQD_HAS_CUDA)
    # The toolkit's libraries are often off the loader's path, and a service has no LD_LIBRARY_PATH. The path is the real
    # one, since the link /usr/local/cuda moves on with the next toolkit.
    file(REAL_PATH ${CUDAToolkit_LIBRARY_DIR} cuda_libraries)
    if(NOT cuda_libraries STREQUAL "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
        set_target_properties(simq-worker-cuda PROPERTIES INSTALL_RPATH ${cuda_libraries})
        # An RPATH and not a RUNPATH, which would not reach the libnvrtc-builtins that NVRTC opens by itself.
        target_link_options(simq-worker-cuda PRIVATE LINKER:--disable-new-dtags)
    endif()
    install(TARGETS simq-worker-cuda)
endif()

set(systemd ${PROJECT_SOURCE_DIR}/systemd)
install(FILES ${systemd}/simqd.service ${systemd}/simqd-gpu.service DESTINATION lib/systemd/system)
install(FILES ${systemd}/simqd.sysusers DESTINATION lib/sysusers.d RENAME simqd.conf)
# A sample. Only the package puts it into /etc, since only dpkg knows not to overwrite an admin's changes.
install(FILES ${systemd}/simqd.conf DESTINATION ${CMAKE_INSTALL_DATADIR}/simqd)

install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples TYPE DOC)

# The commands and options in a man page are the program's own --help, so the two cannot disagree.
function(simqd_man_page program template)
    set(page ${program}.1)
    add_custom_command(OUTPUT ${page} DEPENDS ${program} ${template} man_page.py VERBATIM
        COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/man_page.py ${CMAKE_CURRENT_SOURCE_DIR}/${template}
            $<TARGET_FILE:${program}> ${PROJECT_VERSION} ${page})
    add_custom_target(man_${program} ALL DEPENDS ${page})
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endfunction()

simqd_man_page(simqd simqd.1.in)
simqd_man_page(simq-worker-cpu simq-worker.1.in)
if(SIMQD_HAS_CUDA)
    file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/simq-worker-cuda.1 ".so man1/simq-worker-cpu.1\n")
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/simq-worker-cuda.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

include(debian/package.cmake)
