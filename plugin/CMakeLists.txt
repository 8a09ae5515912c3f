# Everything but the entry points, so that the command and the unit tests can link its parts.
add_library(targetdart_core STATIC
    analysis/arena.c
    analysis/flow_hazards.c
    analysis/flow_memory.c
    analysis/flow_program.c
    analysis/flow_solver.c
    analysis/footprint.c
    analysis/formula.c
    analysis/image.c
    analysis/portable.c
    analysis/reduction.c
    analysis/summary.c
    analysis/wrapped.c
    balancer/agent.c
    balancer/agent_offers.c
    balancer/coarse.c
    balancer/contacts.c
    balancer/deal.c
    balancer/forecast.c
    balancer/link_estimator.c
    balancer/loads.c
    balancer/matching.c
    balancer/overdue.c
    balancer/pings.c
    balancer/policies.c
    balancer/policy_demand.c
    balancer/policy_fine.c
    balancer/policy_predictive.c
    balancer/policy_scatter.c
    balancer/residence.c
    balancer/restraint.c
    balancer/rounds.c
    balancer/slots.c
    balancer/steps.c
    cores/activity.c
    cores/neighbours.c
    cores/node.c
    cores/owner.c
    cores/quiet.c
    cores/steward.c
    cores/table.c
    cuda/copy.c
    cuda/driver.c
    cuda/memory.c
    data/binding.c
    data/builder.c
    data/descriptor.c
    data/directory.c
    data/environment.c
    data/handle.c
    data/hazards.c
    data/input.c
    data/map.c
    data/memory.c
    data/pinning.c
    data/pool.c
    data/range.c
    data/reach.c
    data/readback.c
    data/reservation.c
    data/resident.c
    data/search.c
    data/sharers.c
    data/staging.c
    data/transfers.c
    data/variable.c
    executor/accelerator.c
    executor/answers.c
    executor/arena.c
    executor/calls.c
    executor/confinement.c
    executor/cpu.c
    executor/creator.c
    executor/ending.c
    executor/executor.c
    executor/forks.c
    executor/helpers.c
    executor/instances.c
    executor/league.c
    executor/loading.c
    executor/numbering.c
    executor/placement.c
    executor/slices.c
    executor/teams.c
    executor/topology.c
    executor/transfer.c
    executor/worksharing.c
    job/agreement.c
    job/imbalance.c
    job/job.c
    job/neighbourhood.c
    job/ucx_exit.c
    libomp/idle_tasks.c
    libomp/record.c
    libomp/tasks.c
    llvm/files.c
    llvm/stock.c
    migration/cache.c
    migration/fetch.c
    migration/outgoing.c
    migration/progress.c
    migration/remote.c
    migration/shipment.c
    migration/targets.c
    scheduler/contest.c
    scheduler/costs.c
    scheduler/description.c
    scheduler/devices.c
    scheduler/dispatch.c
    scheduler/fit.c
    scheduler/ledger.c
    scheduler/lent_cores.c
    scheduler/memo.c
    scheduler/model.c
    scheduler/queues.c
    scheduler/scheduler.c
    scheduler/surplus.c
    slices/contention.c
    slices/cut.c
    slices/grains.c
    slices/partials.c
    support/census.c
    support/cores.c
    support/intervals.c
    support/linkage.c
    support/lock.c
    support/log.c
    support/objects.c
    support/pool.c
    support/process.c
    support/redirect.c
    support/segment.c
    support/settings.c
    support/sleep.c
    support/thread.c
    task/controls.c
    task/counters.c
    task/module.c
    task/verdict.c
    tasking/graph.c
    trace/batch.c
    trace/buffer.c
    trace/clock.c
    trace/collector.c
    trace/events.c
    trace/file.c
    trace/inbox.c
    trace/line.c
    trace/metrics.c
    trace/names.c
    trace/paje.c
    trace/record.c
    trace/schema.c
    trace/sender.c
    trace/stall.c
    trace/trace.c
    trace/tracks.c
    trace/values.c
    transport/channel.c
    transport/shm.c
    transport/wire.c
)
target_include_directories(targetdart_core PUBLIC . include)
target_compile_definitions(targetdart_core PUBLIC
    TD_MPIEXEC="${MPIEXEC_EXECUTABLE}"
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

add_library(targetdart_plugin SHARED
    rtl/allocations.c
    rtl/async_routines.c
    rtl/callees.c
    rtl/calls.c
    rtl/clauses.c
    rtl/data_constructs.c
    rtl/default_device.c
    rtl/descriptor.c
    rtl/desertion.c
    rtl/devices.c
    rtl/ensemble.c
    rtl/gnu_barriers.c
    rtl/imports.c
    rtl/interop.c
    rtl/kernels.c
    rtl/last_thread.c
    rtl/lifecycle.c
    rtl/manager.c
    rtl/memory_routines.c
    rtl/mpi_calls.c
    rtl/mpi_progress.c
    rtl/mpi_start.c
    rtl/mpi_wait.c
    rtl/mpi_waitall.c
    rtl/pause.c
    rtl/program.c
    rtl/rebind.c
    rtl/registry.c
    rtl/tasks.c
    rtl/watchdog.c
    tasking/depnodes.c
    tasking/gates.c
    tasking/host_tasks.c
    tasking/regions.c
    tasking/starters.c
    tasking/throttle.c
    tasking/waits.c
)
set_target_properties(targetdart_plugin PROPERTIES
    OUTPUT_NAME omptarget.rtl.targetdart VERSION ${PROJECT_VERSION} SOVERSION 0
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
