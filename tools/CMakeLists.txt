# As words of a bash array.
foreach(step compile link)
    string(TOUPPER TARGETDART_MPI_${step}_FLAGS flags)
    list(TRANSFORM ${flags} REPLACE "'" "'\\\\''" OUTPUT_VARIABLE words)
    list(TRANSFORM words REPLACE "^.+$" "'\\0'")
    list(JOIN words " " mpi_${step}_flags)
endforeach()

set(has_access_pass false)
if(TARGETDART_ACCESS_PASS)
    add_subdirectory(access)
    set(has_access_pass true)
endif()

file(READ offload_flags.in offload_flags)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS offload_flags.in)

function(targetdart_write_wrappers folder bin_to_include bin_to_lib)
    set(languages cc c++)
    set(drivers clang clang++)
    foreach(language driver IN ZIP_LISTS languages drivers)
        set(compiler ${TARGETDART_LLVM_BIN}/${driver})
        configure_file(compiler.in ${folder}/targetdart-${language} @ONLY USE_SOURCE_PERMISSIONS)
    endforeach()
endfunction()

targetdart_write_wrappers(${PROJECT_BINARY_DIR}/bin ../include ../lib)
if(TARGETDART_INSTALL)
    targetdart_installed_path(to_include ${CMAKE_INSTALL_BINDIR} ${CMAKE_INSTALL_INCLUDEDIR})
    targetdart_installed_path(to_lib ${CMAKE_INSTALL_BINDIR} ${CMAKE_INSTALL_LIBDIR})
    targetdart_write_wrappers(${TARGETDART_STAGE} ${to_include} ${to_lib})
    install(PROGRAMS ${TARGETDART_STAGE}/targetdart-cc ${TARGETDART_STAGE}/targetdart-c++ TYPE BIN)
endif()

add_subdirectory(shims)
add_subdirectory(command)
cmake_path(GET TARGETDART_LLVM_BIN PARENT_PATH llvm_root)
find_library(TARGETDART_LIBLLVM NAMES LLVM-${TARGETDART_LLVM_VERSION} LLVM
             PATHS ${llvm_root}/lib NO_DEFAULT_PATH)
include(CheckSymbolExists)
set(CMAKE_REQUIRED_DEFINITIONS -D_GNU_SOURCE)
check_symbol_exists(_dl_find_object dlfcn.h TARGETDART_HAS_GLIBC_2_35)
if(TARGETDART_LIBLLVM AND EXISTS ${TARGETDART_LLVM_INCLUDE}/llvm-c/Core.h AND
   EXISTS ${TARGETDART_LLVM_BIN}/llvm-link AND TARGETDART_HAS_GLIBC_2_35)
    add_subdirectory(ensemble)
else()
    message(NOTICE "Building without ensembles, which need glibc 2.35 and LLVM's headers, library "
                   "and tools (llvm-${TARGETDART_LLVM_VERSION}-dev).")
endif()
