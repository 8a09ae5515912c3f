# All that `targetdart-cc --ensemble` needs lies in one folder beside the plugin.
set(TARGETDART_ENSEMBLE_DIR ${PROJECT_BINARY_DIR}/lib/targetdart/ensemble)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY $<1:${TARGETDART_ENSEMBLE_DIR}>)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${TARGETDART_ENSEMBLE_DIR}>)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${TARGETDART_ENSEMBLE_DIR}>)
set(TARGETDART_ENSEMBLE_INSTALL_DIR ${CMAKE_INSTALL_LIBDIR}/targetdart/ensemble)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

add_executable(targetdart_isolate
    isolate/entries.c isolate/ir.c isolate/isolate.c isolate/layout.c isolate/symbols.c
    isolate/units.c isolate/variables.c ${PROJECT_SOURCE_DIR}/plugin/support/log.c)
set_target_properties(targetdart_isolate PROPERTIES OUTPUT_NAME targetdart-isolate)
target_include_directories(targetdart_isolate PRIVATE ${PROJECT_SOURCE_DIR}/plugin)
target_include_directories(targetdart_isolate SYSTEM PRIVATE ${TARGETDART_LLVM_INCLUDE})
target_compile_definitions(targetdart_isolate PRIVATE TD_CPU_TRIPLE="${TARGETDART_CPU_TRIPLE}")
# LLVM 22 deprecates the global context, which is safe in a tool of one thread.
target_compile_options(targetdart_isolate PRIVATE -Wno-deprecated-declarations)
target_link_libraries(targetdart_isolate PRIVATE ${TARGETDART_LIBLLVM})
targetdart_leave_unsanitized(targetdart_isolate)

configure_file(driver.in ${TARGETDART_ENSEMBLE_DIR}/driver @ONLY USE_SOURCE_PERMISSIONS)
foreach(file batch.h program.h kernel.c cpu/runtime.h)
    configure_file(${file} ${TARGETDART_ENSEMBLE_DIR}/${file} COPYONLY)
endforeach()
if(TARGETDART_INSTALL)
    install(TARGETS targetdart_isolate RUNTIME DESTINATION ${TARGETDART_ENSEMBLE_INSTALL_DIR})
    install(PROGRAMS ${TARGETDART_ENSEMBLE_DIR}/driver DESTINATION ${TARGETDART_ENSEMBLE_INSTALL_DIR})
    install(FILES batch.h program.h kernel.c DESTINATION ${TARGETDART_ENSEMBLE_INSTALL_DIR})
endif()

# loader/ leaves libloader.a there, with main(); it is linked by targetdart-cc, so it may use OpenMP
# and MPI. gpu/ leaves gpu/steps.sh, which driver.in describes. Each installs its own files.
add_subdirectory(cpu)
add_subdirectory(loader)
add_subdirectory(gpu)
