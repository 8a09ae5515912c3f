# Clang finds these through -B, so they act on every build that has targetDART's flags.
set(packager ${TARGETDART_LLVM_PACKAGER})
set(folder ${PROJECT_BINARY_DIR}/lib/targetdart/shims)
configure_file(packager.in ${folder}/${packager} @ONLY USE_SOURCE_PERMISSIONS)
configure_file(linker.in ${folder}/clang-linker-wrapper @ONLY USE_SOURCE_PERMISSIONS)
if(TARGETDART_INSTALL)
    install(PROGRAMS ${folder}/${packager} ${folder}/clang-linker-wrapper
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/targetdart/shims)
endif()
