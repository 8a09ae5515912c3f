# The parts that read traces, as a library for the unit tests.
add_library(targetdart_reading STATIC
    base/messages.c
    base/names.c
    base/output.c
    base/sorter.c
    base/tally.c
    base/text.c
    load/devices.c
    load/intake.c
    load/resources.c
    load/selection.c
    load/speeds.c
    load/table.c
    reader/cells.c
    reader/dump.c
    reader/lines.c
    reader/naming.c
    reader/paje.c
    reader/paje_syntax.c
    reader/read.c
    reader/trace.c
    reader/track.c
)
target_include_directories(targetdart_reading PUBLIC .)
target_compile_definitions(targetdart_reading PUBLIC TD_VERSION="${PROJECT_VERSION}")
target_link_libraries(targetdart_reading PUBLIC targetdart_core)

set(page ${CMAKE_CURRENT_BINARY_DIR}/report.html)
set(page_parts .clang-format assemble.cmake curves.js drawing.js format.js heat_map.js job.js
    loads.js main.js report.css report.html routes.js tasks.js timeline.js usage.js)
list(TRANSFORM page_parts PREPEND report/page/)
add_custom_command(OUTPUT ${page} DEPENDS ${page_parts} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${page}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/report/page/assemble.cmake)
set_source_files_properties(report/page.c PROPERTIES
    COMPILE_DEFINITIONS TD_PAGE_FILE="${page}" OBJECT_DEPENDS ${page})

add_executable(targetdart targetdart.c info.c)
target_sources(targetdart PRIVATE
    compare.c
    export/export.c
    export/perfetto.c
    metrics.c
    options.c
    report/account.c
    report/data.c
    report/finding.c
    report/gather.c
    report/job.c
    report/job_findings.c
    report/json.c
    report/load_findings.c
    report/page.c
    report/routes.c
    report/slice_findings.c
    report/tasks.c
    report/times.c
    report/totals.c
    report/usage.c
    tune/request.c
    tune/search.c
    tune/space.c
    tune/trial.c
    tune/tune.c
)
set_target_properties(targetdart PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)
target_compile_definitions(targetdart PRIVATE
    TD_CLANG="${TARGETDART_LLVM_BIN}/clang"
    TD_CLANG_VERSION="${TARGETDART_CLANG_VERSION}"
    TD_CUDA_PATH="${TARGETDART_CUDA_TOOLS}"
    TD_LLVM_LIB="${TARGETDART_LLVM_LIB}"
    TD_CPU_TRIPLE="${TARGETDART_CPU_TRIPLE}")
target_link_libraries(targetdart PRIVATE targetdart_reading)

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
    pkg_check_modules(TARGETDART_OTF2 QUIET IMPORTED_TARGET GLOBAL otf2>=3)
endif()
if(TARGETDART_OTF2_FOUND)
    target_sources(targetdart PRIVATE export/otf2.c)
    target_compile_definitions(targetdart PRIVATE TD_HAS_OTF2)
    target_link_libraries(targetdart_reading PUBLIC PkgConfig::TARGETDART_OTF2)
else()
    message(STATUS "pkg-config finds no OTF2 3, so `targetdart export` will not write it")
endif()

if(TARGETDART_INSTALL)
    install(TARGETS targetdart RUNTIME)
endif()
