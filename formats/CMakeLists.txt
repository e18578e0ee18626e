simqd_library(formats)
target_link_libraries(formats PUBLIC base)
