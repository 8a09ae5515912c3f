! Leaves the kernels to C, and MPI to its Fortran bindings.
program main
    use mpi_f08
    implicit none
    interface
        subroutine run_tasks() bind(c)
        end subroutine
    end interface
    call MPI_Init()
    call run_tasks()
    call MPI_Finalize()
end program

subroutine barrier_from_fortran() bind(c)
    use mpi
    implicit none
    integer :: error
    call MPI_Barrier(MPI_COMM_WORLD, error)
end subroutine
