set(plugin ${PROJECT_SOURCE_DIR}/plugin)
set(command ${PROJECT_SOURCE_DIR}/tools/command)

# Whichever compiler builds the rest, OpenMP's tasks must be clang's.
set(flights ${CMAKE_CURRENT_BINARY_DIR}/flights.o)
add_custom_command(OUTPUT ${flights} DEPENDS flights.c flights.h ../batch.h VERBATIM
    COMMAND ${TARGETDART_LLVM_BIN}/clang -std=c11 -O2 -g -fPIC -fopenmp -Wall -Wextra
            -W$<IF:$<BOOL:${TARGETDART_WERROR}>,,no->error
            -idirafter${PROJECT_BINARY_DIR}/lib/${TARGETDART_OMP_HEADERS}
            -I${CMAKE_CURRENT_SOURCE_DIR}/.. -c ${CMAKE_CURRENT_SOURCE_DIR}/flights.c -o ${flights})

add_library(targetdart_loader STATIC
    arguments.c
    capture.c
    console.c
    courier.c
    failures.c
    files.c
    folder.c
    interrupt.c
    launch.c
    main.c
    options.c
    pattern.c
    printer.c
    process.c
    quoting.c
    range.c
    ranks.c
    request.c
    resident.c
    resume.c
    run.c
    servers.c
    setup.c
    shape.c
    spool.c
    table.c
    ../server/channel.c
    ../server/descendants.c
    ${flights}
    ${command}/base/messages.c
    ${command}/base/names.c
    ${command}/base/text.c
    ${plugin}/support/census.c
    ${plugin}/support/log.c
    ${plugin}/support/sleep.c
    ${plugin}/support/thread.c
)
set_target_properties(targetdart_loader PROPERTIES OUTPUT_NAME loader)
target_include_directories(targetdart_loader PUBLIC . .. ${plugin} ${plugin}/include ${command})
target_link_libraries(targetdart_loader PUBLIC MPI::MPI_C Threads::Threads)
if(TARGETDART_INSTALL)
    install(TARGETS targetdart_loader ARCHIVE DESTINATION ${TARGETDART_ENSEMBLE_INSTALL_DIR})
endif()
