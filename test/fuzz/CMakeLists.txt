# Each NAME.c here is a libFuzzer target, with its first inputs in seeds/NAME/.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_custom_target(fuzzers)
foreach(source ${sources})
    cmake_path(GET source STEM name)
    if(TARGETDART_SANITIZER STREQUAL "asan")
        add_executable(fuzz_${name} ${source})
        set_target_properties(fuzz_${name} PROPERTIES OUTPUT_NAME ${name})
        target_link_libraries(fuzz_${name} PRIVATE ${TARGETDART_LIBFUZZER} stdc++)
    else() # for the linter
        add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${source})
    endif()
    target_link_libraries(fuzz_${name} PRIVATE targetdart_reading)
    add_dependencies(fuzzers fuzz_${name})
endforeach()

# These include command.h.
foreach(name records trace)
    target_link_libraries(fuzz_${name} PRIVATE
        "$<FILTER:$<TARGET_OBJECTS:targetdart>,EXCLUDE,/(targetdart|info)\\.c|/tune/>"
        targetdart_reading)
    target_link_options(fuzz_${name} PRIVATE
        LINKER:--wrap=td_fail,--wrap=td_caution,--wrap=td_output_finish)
    add_dependencies(fuzz_${name} targetdart)
endforeach()

target_link_libraries(fuzz_arguments PRIVATE targetdart_loader)
target_link_options(fuzz_arguments PRIVATE LINKER:--wrap=td_fail_usage,--wrap=td_caution)
target_link_options(fuzz_wire PRIVATE LINKER:--wrap=td_shm_of,--wrap=td_shm_prepare)
