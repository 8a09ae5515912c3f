# The core is everything but the entry points, so that the command and the unit tests can link its
# parts. Of tasking/, only the graph does without them.
file(GLOB core_sources CONFIGURE_DEPENDS */*.c)
file(GLOB entry_sources CONFIGURE_DEPENDS rtl/*.c tasking/*.c)
list(REMOVE_ITEM entry_sources ${CMAKE_CURRENT_SOURCE_DIR}/tasking/graph.c)
list(REMOVE_ITEM core_sources ${entry_sources} ${CMAKE_CURRENT_SOURCE_DIR}/cuda/alias.c
     ${CMAKE_CURRENT_SOURCE_DIR}/llvm/host_only.c)

if(NOT TARGETDART_HAS_LIBOMPTARGET)
    add_library(targetdart_host_only SHARED llvm/host_only.c)
    set_target_properties(targetdart_host_only PROPERTIES OUTPUT_NAME targetdart-host-only)
    target_include_directories(targetdart_host_only PRIVATE .)
    target_link_libraries(targetdart_host_only PRIVATE ${TARGETDART_LIBOMP})
    target_link_options(targetdart_host_only PRIVATE LINKER:-z,now LINKER:-Bsymbolic-functions)
    install(TARGETS targetdart_host_only LIBRARY)
    set(TARGETDART_LIBOMPTARGET targetdart_host_only)
    set(TARGETDART_LIBOMPTARGET_SONAME libtargetdart-host-only.so)
endif()

add_library(targetdart_core STATIC ${core_sources})
target_include_directories(targetdart_core PUBLIC . include)
target_compile_definitions(targetdart_core PUBLIC
    TD_MPIEXEC="${MPIEXEC_EXECUTABLE}"
    TD_HAS_LIBOMPTARGET=${TARGETDART_HAS_LIBOMPTARGET}
    TD_LIBOMP_SONAME="${TARGETDART_LIBOMP_SONAME}"
    TD_LIBOMPTARGET_SONAME="${TARGETDART_LIBOMPTARGET_SONAME}")
target_link_libraries(targetdart_core PUBLIC
    ${TARGETDART_LIBOMP} ${TARGETDART_LIBOMPTARGET}
    MPI::MPI_C targetdart_hwloc targetdart_ffi Threads::Threads m ${CMAKE_DL_LIBS})

# cuda/driver.c embeds a library that is named libcuda.so and depends on libcuda.so.1.
set(alias_folder ${CMAKE_CURRENT_BINARY_DIR}/alias)
foreach(library driver alias)
    add_library(targetdart_cuda_${library} MODULE cuda/alias.c)
    set_target_properties(targetdart_cuda_${library} PROPERTIES
        PREFIX "" OUTPUT_NAME ${library} LIBRARY_OUTPUT_DIRECTORY $<1:${alias_folder}>)
endforeach()
target_link_options(targetdart_cuda_driver PRIVATE LINKER:-soname,libcuda.so.1)
target_link_options(targetdart_cuda_alias PRIVATE
    LINKER:-soname,libcuda.so,--no-as-needed,${alias_folder}/driver.so)
add_dependencies(targetdart_cuda_alias targetdart_cuda_driver)
add_dependencies(targetdart_core targetdart_cuda_alias)
# Without OBJECT_DEPENDS, Ninja compiles the file before the library is linked.
set_source_files_properties(cuda/driver.c PROPERTIES OBJECT_DEPENDS ${alias_folder}/alias.so
    COMPILE_DEFINITIONS TD_CUDA_ALIAS_FILE="${alias_folder}/alias.so")

add_library(targetdart_plugin SHARED ${entry_sources})
set_target_properties(targetdart_plugin PROPERTIES
    OUTPUT_NAME omptarget.rtl.targetdart
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_definitions(targetdart_plugin PRIVATE
    TD_PLUGIN_NAME="$<TARGET_LINKER_FILE_NAME:targetdart_plugin>")
target_link_libraries(targetdart_plugin PRIVATE targetdart_core)
# Its threads outlive any dlclose, and must never wait for the loader to bind a symbol. Its calls
# of the entry points that it replaces must reach its own, also when it is loaded last.
target_link_options(targetdart_plugin PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    LINKER:--no-undefined LINKER:--no-as-needed LINKER:-z,nodelete LINKER:-z,now
    LINKER:-Bsymbolic-functions)

configure_file(include/targetdart.h ${PROJECT_BINARY_DIR}/include/targetdart.h COPYONLY)
# Also a parent project's programs need it. LD_PRELOAD and older programs use the unversioned name.
install(TARGETS targetdart_plugin LIBRARY)
if(TARGETDART_INSTALL)
    install(FILES include/targetdart.h TYPE INCLUDE)
endif()
