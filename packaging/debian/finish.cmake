# Run by cpack on the installed tree: adds what Debian asks of a package and `cmake --install` has no use for.
set(root ${CPACK_TEMPORARY_DIRECTORY})
set(doc ${root}/usr/share/doc/simqd)

file(COPY ${root}/usr/share/simqd/simqd.conf DESTINATION ${root}/etc)

file(READ ${CMAKE_CURRENT_LIST_DIR}/../../LICENSE licence)
file(READ ${CMAKE_CURRENT_LIST_DIR}/other_licences other_licences)
file(WRITE ${doc}/copyright "${licence}\n${other_licences}")

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog "simqd (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
    "  * Built from the repository, whose log lists the changes.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")

file(GLOB man_pages ${root}/usr/share/man/man*/*)
execute_process(COMMAND gzip -9n ${doc}/changelog ${man_pages} COMMAND_ERROR_IS_FATAL ANY)

if(EXISTS ${root}/usr/bin/simq-worker-cuda)
    file(WRITE ${root}/usr/share/lintian/overrides/simqd "# NVIDIA's toolkit lies off the loader's path.\n"
        "simqd: custom-library-search-path RPATH * [usr/bin/simq-worker-cuda]\n")
endif()

# Whatever the umask of whoever builds it.
execute_process(COMMAND chmod -R u=rwX,go=rX ${root} COMMAND_ERROR_IS_FATAL ANY)
