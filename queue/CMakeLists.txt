simqd_library(queue)
target_link_libraries(queue PUBLIC db sim channel ZLIB::ZLIB)
