pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)

add_subdirectory(unit)
add_subdirectory(device)
add_subdirectory(support)
add_subdirectory(service)
add_subdirectory(cases)
add_subdirectory(python)
