# All that `targetdart-cc --ensemble` needs lies in one folder beside the plugin.
set(TARGETDART_ENSEMBLE_DIR ${PROJECT_BINARY_DIR}/lib/targetdart/ensemble)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY $<1:${TARGETDART_ENSEMBLE_DIR}>)
set(TARGETDART_ENSEMBLE_INSTALL_DIR ${CMAKE_INSTALL_LIBDIR}/targetdart/ensemble)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

configure_file(driver.in ${TARGETDART_ENSEMBLE_DIR}/driver @ONLY USE_SOURCE_PERMISSIONS)
foreach(file batch.h kernel.c gpu/program.h)
    configure_file(${file} ${TARGETDART_ENSEMBLE_DIR}/${file} COPYONLY)
endforeach()
if(TARGETDART_INSTALL)
    install(PROGRAMS ${TARGETDART_ENSEMBLE_DIR}/driver DESTINATION ${TARGETDART_ENSEMBLE_INSTALL_DIR})
    install(FILES batch.h kernel.c DESTINATION ${TARGETDART_ENSEMBLE_INSTALL_DIR})
endif()

# server/ leaves libserver.a there. loader/ leaves libloader.a, with main(); it is linked by
# targetdart-cc, so it may use OpenMP and MPI. gpu/ leaves gpu/steps.sh, which driver.in describes.
add_subdirectory(server)
add_subdirectory(loader)
add_subdirectory(gpu)
