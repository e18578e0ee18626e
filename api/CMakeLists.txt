pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.75)
pkg_check_modules(gnutls REQUIRED IMPORTED_TARGET gnutls)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_file(SIMQD_CHART_JS chart.min.js REQUIRED PATHS /usr/share/javascript/chart.js
    DOC "Chart.js 3, from the package libjs-chart.js")

# The dashboard, the examples and the schemas of the answers go into the program, under their paths in the repository.
file(GLOB files CONFIGURE_DEPENDS LIST_DIRECTORIES false RELATIVE ${PROJECT_SOURCE_DIR}
    web/* schemas.json ${PROJECT_SOURCE_DIR}/examples/*/*)
list(FILTER files INCLUDE REGEX "^examples/|\\.(html|css|js|svg|json)$")
list(FILTER files EXCLUDE REGEX "/\\.|web/.*\\.json$")
list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE paths)
list(TRANSFORM files REPLACE "^(.+)$" "\\1=${PROJECT_SOURCE_DIR}/\\1" OUTPUT_VARIABLE pairs)
set(script ${PROJECT_SOURCE_DIR}/cmake/embed.py)
add_custom_command(OUTPUT embedded.inc DEPENDS ${script} ${paths} ${SIMQD_CHART_JS} VERBATIM
    COMMAND Python3::Interpreter ${script} embedded.inc ${pairs} api/web/chart.js=${SIMQD_CHART_JS})
add_custom_target(embedded_files DEPENDS embedded.inc)

simqd_library(api)
add_dependencies(api embedded_files)
target_include_directories(api PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(api PUBLIC queue PRIVATE documents PkgConfig::microhttpd PkgConfig::gnutls)
