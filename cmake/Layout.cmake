# Where files go. The build tree always has bin/, include/ and lib/, and serves as an installation.

# A generator expression keeps multi-configuration generators from appending a folder.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib>)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Job scripts name PREFIX/lib in LD_PRELOAD, so lib64 and multiarch are only taken when asked for.
if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_INSTALL_LIBDIR)
    set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Object code libraries")
endif()
include(GNUInstallDirs)

# Sets the variable to the way from one installed folder to another, which survives a move.
function(targetdart_installed_path variable from to)
    foreach(end from to)
        cmake_path(ABSOLUTE_PATH ${end} BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" NORMALIZE)
    endforeach()
    cmake_path(RELATIVE_PATH to BASE_DIRECTORY "${from}")
    string(REGEX REPLACE "/$" "" to "${to}")
    set(${variable} "${to}" PARENT_SCOPE)
endfunction()

# The plugin and the command need the library that stands in for libomptarget.
if(NOT TARGETDART_HAS_LIBOMPTARGET)
    targetdart_installed_path(bin_to_lib ${CMAKE_INSTALL_BINDIR} ${CMAKE_INSTALL_LIBDIR})
    list(APPEND CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/${bin_to_lib})
endif()

# Files that hold such paths are made a second time here, for the installed layout.
set(TARGETDART_STAGE ${PROJECT_BINARY_DIR}/to-install)
