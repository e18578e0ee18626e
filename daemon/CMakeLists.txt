pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
add_executable(simqd main.c serve.c commands.c settings.c config_file.c values.c)
target_link_libraries(simqd PRIVATE api PkgConfig::systemd)
