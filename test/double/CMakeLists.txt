set(plugin ${PROJECT_SOURCE_DIR}/plugin)
set(folder $<1:${PROJECT_BINARY_DIR}/double>)

add_executable(double_gpu gpu.c shards.c warps.c)
target_include_directories(double_gpu PRIVATE ${plugin})
set_target_properties(double_gpu PROPERTIES
    OUTPUT_NAME double-gpu RUNTIME_OUTPUT_DIRECTORY ${folder} ENABLE_EXPORTS ON)
# The CPU images expect these of their process.
target_link_options(double_gpu PRIVATE LINKER:--no-as-needed)
target_link_libraries(double_gpu PRIVATE ${TARGETDART_LIBOMP} targetdart_ffi m stdc++ ${CMAKE_DL_LIBS})

add_library(double SHARED
    calls.c copies.c devices.c images.c locks.c memory.c modules.c process.c streams.c
    ${plugin}/support/intervals.c ${plugin}/support/log.c ${plugin}/support/objects.c
    ${plugin}/support/redirect.c ${plugin}/support/sleep.c)
set_target_properties(double PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${folder}
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(double PRIVATE ${plugin})
target_compile_definitions(double PRIVATE DOUBLE_GPU_PROGRAM="$<TARGET_FILE:double_gpu>")
target_link_options(double PRIVATE LINKER:--no-undefined LINKER:-z,now
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-Bsymbolic)
target_link_libraries(double PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(double double_gpu)

add_library(double_pose STATIC pose.c)
set_target_properties(double_pose PROPERTIES OUTPUT_NAME pose ARCHIVE_OUTPUT_DIRECTORY ${folder})
target_include_directories(double_pose PRIVATE ${plugin})
# For clang, as @pose.flags.
file(GENERATE OUTPUT ${folder}/pose.flags CONTENT
    "-Wl,--wrap=__tgt_register_lib,--wrap=__tgt_unregister_lib,-u,__wrap___tgt_register_lib
    '-Wl,$<TARGET_FILE:double_pose>' -Wno-unused-command-line-argument\n")
