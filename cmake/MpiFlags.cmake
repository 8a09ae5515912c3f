# Sets the flags that name the plugin's MPI, whichever MPI the user's environment has later on.
include(${CMAKE_CURRENT_LIST_DIR}/package/Mpi.cmake)

_targetdart_mpi_libraries(libraries C)
# FindMPI leaves out what the compiler finds by itself, as mpicc does, or any under CPATH.
unset(header_folder)
find_path(header_folder mpi.h NO_CACHE NO_DEFAULT_PATH
          PATHS ${MPI_C_INCLUDE_DIRS} ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES})
string(REGEX REPLACE "/$" "" header_folder "${header_folder}")
if(NOT libraries OR NOT header_folder)
    message(FATAL_ERROR "The files of the MPI in ${MPI_C_COMPILER} were not found. Use a plain "
                        "C compiler, and name MPI's wrapper with -DMPI_C_COMPILER=.")
endif()

set(TARGETDART_MPI_HEADER ${header_folder}/mpi.h)
set(TARGETDART_MPI_COMPILE_FLAGS ${header_folder} ${MPI_C_INCLUDE_DIRS})
list(REMOVE_DUPLICATES TARGETDART_MPI_COMPILE_FLAGS)
list(TRANSFORM TARGETDART_MPI_COMPILE_FLAGS PREPEND -I)

set(TARGETDART_MPI_LIBRARY ${libraries})
list(FILTER TARGETDART_MPI_LIBRARY INCLUDE REGEX "/libmpi[^/]*$")
list(APPEND TARGETDART_MPI_LIBRARY ${libraries})
list(GET TARGETDART_MPI_LIBRARY 0 TARGETDART_MPI_LIBRARY)

# By its path, which no -L of the user overrides, and by -l, since clang passes only those on to the
# link of the kernels.
set(TARGETDART_MPI_LINK_FLAGS -Wl,${TARGETDART_MPI_LIBRARY})
foreach(library ${libraries})
    cmake_path(GET library PARENT_PATH folder)
    cmake_path(GET library STEM LAST_ONLY name)
    string(REGEX REPLACE "^lib" "" name ${name})
    if(NOT folder MATCHES "^(/usr)?/lib(64|/[^/]*-linux-gnu)?$")
        list(APPEND TARGETDART_MPI_LINK_FLAGS -L${folder} -Wl,-rpath,${folder}/)
    endif()
    list(APPEND TARGETDART_MPI_LINK_FLAGS -l${name})
endforeach()
