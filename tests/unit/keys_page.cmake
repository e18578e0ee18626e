# Fails unless PAGE is what WORKER makes of the key tables.
execute_process(COMMAND ${WORKER} keys OUTPUT_VARIABLE generated COMMAND_ERROR_IS_FATAL ANY)
file(READ ${PAGE} committed)
if(NOT generated STREQUAL committed)
    message(FATAL_ERROR "The reference is out of date. Run: ${WORKER} keys > ${PAGE}")
endif()
