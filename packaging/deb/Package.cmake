# `cpack` in the build tree makes one Debian package, for the clang and MPI of that build.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR TXZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git(/|$)" "^${PROJECT_SOURCE_DIR}/build" /__pycache__/)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_NAME targetdart)
set(CPACK_PACKAGE_CONTACT "The targetDART project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "load balancing of OpenMP target tasks across MPI ranks")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"targetDART is an offload plugin for clang ${TARGETDART_LLVM_VERSION}. It runs a target region on
whichever MPI rank has a free CPU or accelerator.

This package holds the plugin, its header, the compiler wrappers, the CMake
and pkg-config files and the manual.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_RELEASE 1llvm${TARGETDART_LLVM_VERSION})
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/Control.cmake)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/CompressManPages.cmake)

# What the wrappers run, include and link, and what starts their programs.
set(CPACK_TARGETDART_NEEDED_FILES
    ${TARGETDART_LLVM_BIN}/clang ${TARGETDART_LLVM_BIN}/clang-linker-wrapper
    ${TARGETDART_OMP_INCLUDE}/omp.h ${TARGETDART_LIBOMP} ${TARGETDART_LIBOMPTARGET}
    ${TARGETDART_MPI_HEADER} ${TARGETDART_MPI_LIBRARY} ${MPIEXEC_EXECUTABLE})

set(CPACK_TARGETDART_SOURCE ${PROJECT_SOURCE_DIR})

include(CPack)
