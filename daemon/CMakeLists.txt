add_executable(simqd main.c settings.c)
target_link_libraries(simqd PRIVATE api)
