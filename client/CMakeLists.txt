find_package(CURL 7.68 REQUIRED)

if(SIMQD_CLIENT_ONLY)
    # The parts of base/ that need no Linux, and their libraries found without pkg-config, which a Mac does not come with.
    find_package(Iconv REQUIRED)
    find_path(CJSON_INCLUDE_DIR cjson/cJSON.h REQUIRED)
    find_library(CJSON_LIBRARY cjson REQUIRED)
    set(portable arena.c buffer.c clock.c decimal.c error.c files.c json.c json_parse.c suggestion.c text.c trees.c)
    list(TRANSFORM portable PREPEND ${PROJECT_SOURCE_DIR}/base/)
    add_library(base STATIC ${portable})
    target_include_directories(base SYSTEM PUBLIC ${CJSON_INCLUDE_DIR})
    target_link_libraries(base PUBLIC ${CJSON_LIBRARY} Iconv::Iconv m)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(simq ${sources})
target_link_libraries(simq PRIVATE base CURL::libcurl)

include(GNUInstallDirs)
install(TARGETS simq)
install(FILES simq.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES simq.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME simq)
