# The model of a rank, which the unit tests share. A program adds one of the networks.
add_library(targetdart_simulation STATIC EXCLUDE_FROM_ALL
    agenda.c executor.c job.c outgoing.c progress.c)
target_include_directories(targetdart_simulation PUBLIC ..)
target_link_libraries(targetdart_simulation PUBLIC targetdart_core)

find_path(TARGETDART_SIMGRID_INCLUDE simgrid/engine.h)
find_library(TARGETDART_SIMGRID_LIBRARY simgrid)
if(TARGETDART_SIMGRID_INCLUDE AND TARGETDART_SIMGRID_LIBRARY)
    set(TARGETDART_SIMGRID_FOUND ON PARENT_SCOPE)
    add_executable(simulate network_simgrid.c simulate.c)
    set_target_properties(simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
    target_compile_definitions(simulate PRIVATE
        SIM_CLUSTER_FILE="${CMAKE_CURRENT_SOURCE_DIR}/cluster.xml")
    target_include_directories(simulate SYSTEM PRIVATE ${TARGETDART_SIMGRID_INCLUDE})
    target_link_libraries(simulate PRIVATE targetdart_simulation ${TARGETDART_SIMGRID_LIBRARY})
endif()
