# None of this needs CUDA. Without LLVM's GPU libc there is only steps.sh, which then says so.
set(TARGETDART_GPU_LIBC $ENV{HOME}/.local/share/targetdart/gpu-libc CACHE PATH
    "The folder that llvm-patches/build-gpu-libc has filled, for --ensemble with --offload-arch")
set(folder ${TARGETDART_ENSEMBLE_DIR}/gpu)
set(destination ${TARGETDART_ENSEMBLE_INSTALL_DIR}/gpu)
configure_file(steps.sh ${folder}/steps.sh COPYONLY)
if(TARGETDART_INSTALL)
    install(FILES steps.sh program.h DESTINATION ${destination})
endif()

set(library libc/complex.c libc/files.c libc/format.c libc/memory.c libc/process.c libc/scan.c
    libc/sort.c libc/stdio.c libc/stream.c libc/time.c libc/exit.c libc/getopt.c libc/random.c
    libc/strtok.c)
set(openmp openmp/loops.c openmp/regions.c openmp/synchronisation.c openmp/tasks.c)
set(runtime runtime/bytes.c runtime/heap.c runtime/host.c runtime/llvm_libc.c runtime/stack.c
    runtime/team.c)
set(machine nvptx.c mathematics.c)
set(nvptx --target=nvptx64-nvidia-cuda -march=sm_70 --cuda-feature=+ptx63 -nogpulib -ffreestanding)

# Never built: this gives the linters their commands.
add_library(targetdart_gpu_sources OBJECT EXCLUDE_FROM_ALL
    ${library} ${openmp} ${runtime} ${machine} entry.c arena.c server.c)
set_source_files_properties(${machine} PROPERTIES
    COMPILE_OPTIONS "${nvptx};-Wno-unused-command-line-argument")
set_source_files_properties(entry.c PROPERTIES COMPILE_OPTIONS -fopenmp)
target_include_directories(targetdart_gpu_sources PRIVATE .)

cmake_path(GET TARGETDART_LLVM_BIN PARENT_PATH llvm_root)
find_library(TARGETDART_LIBLLVM NAMES LLVM-${TARGETDART_LLVM_VERSION} LLVM
             PATHS ${llvm_root}/lib NO_DEFAULT_PATH)
if(NOT TARGETDART_LIBLLVM OR NOT EXISTS ${TARGETDART_LLVM_INCLUDE}/llvm-c/Core.h
   OR NOT TARGETDART_LLVM_VERSION EQUAL 19)
    file(REMOVE ${folder}/libc.bc)
    return()
endif()

add_executable(targetdart_isolate EXCLUDE_FROM_ALL isolate/entries.c isolate/isolate.c
    isolate/layout.c isolate/symbols.c isolate/units.c isolate/variables.c)
add_executable(targetdart_retarget EXCLUDE_FROM_ALL retarget/building.c retarget/calls.c
    retarget/frames.c retarget/instructions.c retarget/retarget.c retarget/unwinding.c)
set(tools targetdart_isolate targetdart_retarget)
foreach(tool ${tools})
    string(REPLACE _ - name ${tool})
    set_target_properties(${tool} PROPERTIES
        OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY $<1:${folder}>)
    target_sources(${tool} PRIVATE isolate/ir.c ${PROJECT_SOURCE_DIR}/plugin/support/log.c)
    target_include_directories(${tool} PRIVATE . ${PROJECT_SOURCE_DIR}/plugin)
    target_include_directories(${tool} SYSTEM PRIVATE ${TARGETDART_LLVM_INCLUDE})
    target_link_libraries(${tool} PRIVATE ${TARGETDART_LIBLLVM})
    targetdart_leave_unsanitized(${tool})
endforeach()

if(NOT EXISTS ${TARGETDART_GPU_LIBC}/libc.bc OR NOT TARGETDART_CPU_TRIPLE MATCHES "^x86_64")
    file(REMOVE ${folder}/libc.bc)
    return()
endif()
set_target_properties(${tools} PROPERTIES EXCLUDE_FROM_ALL OFF)
foreach(file libc.bc rpc.bc LICENSE.TXT)
    configure_file(${TARGETDART_GPU_LIBC}/${file} ${folder}/${file} COPYONLY)
    list(APPEND installed ${folder}/${file})
endforeach()

file(GLOB headers *.h libc/*.h openmp/*.h runtime/*.h ../*.h)

# Compiles the SOURCES with the FLAGS, and links them as name.bc.
function(targetdart_add_bitcode name)
    cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "SOURCES;FLAGS")
    foreach(source ${_SOURCES})
        cmake_path(ABSOLUTE_PATH source)
        cmake_path(GET source STEM stem)
        set(unit ${CMAKE_CURRENT_BINARY_DIR}/${name}-${stem}.bc)
        add_custom_command(OUTPUT ${unit} DEPENDS ${source} ${headers} VERBATIM
            COMMAND ${TARGETDART_LLVM_BIN}/clang -std=gnu11 -D_GNU_SOURCE -O2 -Wall -Wextra
                    $<IF:$<BOOL:${TARGETDART_WERROR}>,-Werror,-Wno-error> ${_FLAGS}
                    -I${CMAKE_CURRENT_SOURCE_DIR} -I${CMAKE_CURRENT_SOURCE_DIR}/..
                    -c -emit-llvm ${source} -o ${unit})
        list(APPEND units ${unit})
    endforeach()
    add_custom_command(OUTPUT ${folder}/${name}.bc DEPENDS ${units} VERBATIM
        COMMAND ${TARGETDART_LLVM_BIN}/llvm-link ${units} -o ${folder}/${name}.bc)
    set(bitcode ${bitcode} ${folder}/${name}.bc PARENT_SCOPE)
endfunction()

set(like_program -Xclang -disable-llvm-passes -D__NO_INLINE__ -D__NO_CTYPE -U_FORTIFY_SOURCE
    -fno-stack-protector -fno-math-errno -ffp-contract=off)
# LLVM inlines eagerly for a GPU, and each link pays for the size.
targetdart_add_bitcode(library SOURCES ${library} FLAGS ${like_program} -Os -fno-inline-functions)
targetdart_add_bitcode(openmp SOURCES ${openmp} FLAGS ${like_program})
targetdart_add_bitcode(runtime SOURCES ${runtime} FLAGS ${nvptx} -fno-unroll-loops -Os)
targetdart_add_bitcode(machine SOURCES ${machine} FLAGS ${nvptx})
targetdart_add_bitcode(entry SOURCES entry.c
    FLAGS -fopenmp --offload-arch=sm_70 --offload-device-only -foffload-lto -nogpulib -nogpuinc
          -mllvm -openmp-opt-disable -Wno-unknown-cuda-version)
targetdart_add_bitcode(server SOURCES arena.c server.c FLAGS -fPIC)
add_custom_target(targetdart_gpu_bitcode ALL DEPENDS ${bitcode})

if(TARGETDART_INSTALL)
    install(FILES ${installed} ${bitcode} DESTINATION ${destination})
    install(TARGETS ${tools} DESTINATION ${destination})
endif()
