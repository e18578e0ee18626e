include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE SIMQD_VERSION="${PROJECT_VERSION}")

# Handlers in a table share one signature, and rows name only the members that they need: hence the two -Wno.
set(c_options -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
    -Wno-unused-parameter -Wno-missing-field-initializers)
# No fused multiply-add behind the source's back, so that the bits do not depend on -march.
list(APPEND c_options -ffp-contract=off -fno-math-errno)

if(SIMQD_SANITIZE)
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
    # At -O2 and with the places of variables, unrolled loops full of checks take minutes to compile. Reports keep their
    # files and lines.
    list(APPEND c_options ${sanitizers} -fno-omit-frame-pointer -O1 -g1)
    add_link_options(${sanitizers})
endif()
if(SIMQD_SANITIZE_THREADS)
    list(APPEND c_options -fsanitize=thread -O1 -g1)
    add_link_options(-fsanitize=thread)
endif()
if(SIMQD_FUZZ)
    # Clang counts NULL + 0, the end of an empty list, as an overflow.
    list(APPEND c_options -fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_options}>")
