find_library(TARGETDART_CMOCKA cmocka REQUIRED)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.c)
foreach(source ${unit_tests})
    cmake_path(GET source STEM name)
    add_executable(unit_${name} ${source})
    set_target_properties(unit_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY unit)
    target_include_directories(unit_${name} PRIVATE Inputs)
    target_link_libraries(unit_${name} PRIVATE targetdart_core ${TARGETDART_CMOCKA})
endforeach()
target_sources(unit_predictive PRIVATE ../bench/simulation/network_plain.c)
target_link_libraries(unit_predictive PRIVATE targetdart_simulation)
target_sources(unit_search PRIVATE ../tools/command/tune/search.c)
target_include_directories(unit_search PRIVATE ../tools/command)
target_link_libraries(unit_sorter PRIVATE targetdart_reading)
target_link_libraries(unit_ensemble_lines PRIVATE targetdart_loader)
target_link_libraries(unit_ensemble_shape PRIVATE targetdart_loader)

add_executable(show_access access/Inputs/show.c)
set_target_properties(show_access PROPERTIES OUTPUT_NAME show-access)
target_link_libraries(show_access PRIVATE targetdart_core)

add_executable(show_footprints access/Inputs/footprints.c)
set_target_properties(show_footprints PROPERTIES
    OUTPUT_NAME show-footprints ENABLE_EXPORTS ON C_VISIBILITY_PRESET default)
target_link_libraries(show_footprints PRIVATE targetdart_core ${CMAKE_DL_LIBS})

add_subdirectory(fuzz)
if(TARGETDART_SANITIZER STREQUAL "tsan")
    target_sources(targetdart_plugin PRIVATE sanitizers/Inputs/task_pool.c)
    target_link_options(targetdart_plugin PRIVATE LINKER:--wrap=__kmpc_omp_task_alloc)
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
