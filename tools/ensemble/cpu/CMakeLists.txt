set(support ${PROJECT_SOURCE_DIR}/plugin/support)
add_library(targetdart_instance SHARED
    argp.c capture.c children.c descriptors.c exits.c heap.c lanes.c memory_streams.c paths.c pool.c
    process.c pthreads.c resources.c signals.c spawn.c streams.c threads.c walks.c zones.c
    openmp/barriers.c openmp/dependences.c openmp/locks.c openmp/loops.c openmp/routines.c
    openmp/task_loops.c openmp/task_reductions.c openmp/tasks.c openmp/teams.c openmp/workers.c
    ${support}/log.c ${support}/sleep.c)
set_target_properties(targetdart_instance PROPERTIES
    OUTPUT_NAME targetdart-instance LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(targetdart_instance PRIVATE . ${PROJECT_SOURCE_DIR}/plugin)
# Programs call it in their inner loops, also from a build for debugging.
target_compile_options(targetdart_instance PRIVATE
    -O2 -fno-semantic-interposition -fstack-clash-protection)
if(TARGETDART_SANITIZER STREQUAL "asan")
    # After a jump from the signal stack, which lies above them, it takes live frames for dead.
    target_compile_options(targetdart_instance PRIVATE -fsanitize-address-use-after-return=never)
endif()
target_link_libraries(targetdart_instance PRIVATE targetdart_ffi Threads::Threads m)
target_link_options(targetdart_instance PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,now
    LINKER:-Bsymbolic-functions)

set(folder ${TARGETDART_ENSEMBLE_DIR}/cpu)
add_custom_command(TARGET targetdart_instance POST_BUILD VERBATIM BYPRODUCTS ${folder}/names
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:targetdart_instance>
            -DOUTPUT=${folder}/names -P ${CMAKE_CURRENT_SOURCE_DIR}/names.cmake)

# Without builtins, clang does not turn a replacement into a call of the function that it replaces.
set(units)
foreach(source ../libc/exit.c ../libc/getopt.c ../libc/random.c ../libc/strtok.c library/buffers.c
               library/messages.c library/pthreads.c library/start.c library/stdio.c)
    cmake_path(GET source STEM name)
    list(APPEND units ${name}.bc)
    add_custom_command(OUTPUT ${name}.bc DEPENDS ${source} runtime.h ../program.h ../batch.h VERBATIM
        COMMAND ${TARGETDART_LLVM_BIN}/clang -c -emit-llvm -std=c11 -O2 -fPIC -fno-builtin
                -D_GNU_SOURCE -Wall -Wextra $<IF:$<BOOL:${TARGETDART_WERROR}>,-Werror,-Wno-error>
                -I${CMAKE_CURRENT_SOURCE_DIR}/.. ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${name}.bc)
endforeach()
add_custom_command(OUTPUT ${folder}/library.bc DEPENDS ${units} VERBATIM
    COMMAND ${TARGETDART_LLVM_BIN}/llvm-link ${units} -o ${folder}/library.bc)
add_custom_target(targetdart_instance_library ALL DEPENDS ${folder}/library.bc)

if(TARGETDART_INSTALL)
    install(TARGETS targetdart_instance LIBRARY DESTINATION ${TARGETDART_ENSEMBLE_INSTALL_DIR})
    install(FILES runtime.h ${folder}/names ${folder}/library.bc
            DESTINATION ${TARGETDART_ENSEMBLE_INSTALL_DIR}/cpu)
endif()
