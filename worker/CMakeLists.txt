add_library(channel STATIC channel.c launch.c)
target_link_libraries(channel PUBLIC base)

# The same worker, linked once with each back end.
function(simqd_worker program backend)
    add_executable(${program} main.c serve.c batch.c attempt.c)
    target_link_libraries(${program} PRIVATE ${backend} channel ZLIB::ZLIB)
endfunction()

simqd_worker(simq-worker-cpu cpu)
if(SIMQD_HAS_CUDA)
    simqd_worker(simq-worker-cuda gpu)
endif()
