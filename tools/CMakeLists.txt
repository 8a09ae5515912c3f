# Sets the variable to the remaining arguments, quoted for the shell.
function(shell_words variable)
    list(TRANSFORM ARGN REPLACE "'" "'\\\\''")
    list(TRANSFORM ARGN REPLACE "^.+$" "'\\0'")
    list(JOIN ARGN " " words)
    set(${variable} "${words}" PARENT_SCOPE)
endfunction()

list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
shell_words(mpi_compile_flags ${includes})

# By -l, since clang passes only those on to the link of the kernels.
set(flags "")
foreach(library ${MPI_C_LIBRARIES})
    cmake_path(GET library PARENT_PATH folder)
    cmake_path(GET library STEM LAST_ONLY name)
    string(REGEX REPLACE "^lib" "" name ${name})
    if(NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
        list(APPEND flags -L${folder} -Wl,-rpath,${folder})
    endif()
    list(APPEND flags -l${name})
endforeach()
shell_words(mpi_link_flags ${flags})

set(has_access_pass false)
if(TARGETDART_ACCESS_PASS)
    add_subdirectory(access)
    set(has_access_pass true)
endif()

foreach(pair "cc;clang" "c++;clang++")
    list(GET pair 0 language)
    list(GET pair 1 driver)
    set(compiler ${TARGETDART_LLVM_BIN}/${driver})
    configure_file(compiler.in ${PROJECT_BINARY_DIR}/bin/targetdart-${language} @ONLY
                   USE_SOURCE_PERMISSIONS)
    install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/targetdart-${language} DESTINATION bin)
endforeach()

add_subdirectory(command)
