find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_file(SIMQD_XRAY_FITS f0_WaasKirf.dat REQUIRED
    PATHS /usr/lib/python3/dist-packages ${Python3_SITELIB} PATH_SUFFIXES periodictable/xsf
    DOC "The X-ray form factors of the package python3-periodictable")

set(script ${PROJECT_SOURCE_DIR}/cmake/xray_fits.py)
add_custom_command(OUTPUT xray_fits.inc DEPENDS ${script} ${SIMQD_XRAY_FITS}
    COMMAND Python3::Interpreter ${script} ${SIMQD_XRAY_FITS} xray_fits.inc)

simqd_library(sim)
target_sources(sim PRIVATE xray_fits.inc)
target_include_directories(sim PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sim PUBLIC formats PRIVATE OpenMP::OpenMP_C ZLIB::ZLIB)
