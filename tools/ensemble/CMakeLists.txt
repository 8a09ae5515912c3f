# All that `targetdart-cc --ensemble` needs lies in one folder beside the plugin.
set(TARGETDART_ENSEMBLE_DIR ${PROJECT_BINARY_DIR}/lib/targetdart/ensemble)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY $<1:${TARGETDART_ENSEMBLE_DIR}>)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${TARGETDART_ENSEMBLE_DIR}>)
set(TARGETDART_ENSEMBLE_INSTALL_DIR ${CMAKE_INSTALL_LIBDIR}/targetdart/ensemble)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

# loader/ leaves libloader.a there, with main(); it is linked by targetdart-cc, so it may use OpenMP
# and MPI. gpu/ leaves gpu/steps.sh, which `driver` describes. Each installs its own files.
foreach(part loader gpu)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt)
        add_subdirectory(${part})
    endif()
endforeach()
