# These use the system's Python, which is the one that Debian's numpy, VTK and Selenium are installed for.
find_program(SIMQD_TEST_PYTHON python3 HINTS /usr/bin NO_CMAKE_ENVIRONMENT_PATH REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS test_*.py)
foreach(source ${sources})
    cmake_path(GET source STEM program)
    string(REPLACE test_ python_ name ${program})
    add_test(NAME ${name} COMMAND ${SIMQD_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${source})
    set_tests_properties(${name} PROPERTIES TIMEOUT 900 SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in"
        ENVIRONMENT SIMQD_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
# It builds a clone of its own, which keeps the cores busy.
set_tests_properties(python_package PROPERTIES PROCESSORS 2)
