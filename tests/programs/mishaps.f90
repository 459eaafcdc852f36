! Rank 1 goes wrong in the way that the argument names, while the others wait for it.
module ocean
  use mpi_f08
  implicit none
  real(8), pointer, volatile :: depth(:) => null()
  integer, volatile :: calls = 0
contains
  subroutine go_wrong(mode)
    character(*), intent(in) :: mode
    if (mode == 'error_stop') error stop 6 ! error_stop
    if (mode == 'mpi_abort') call MPI_Abort(MPI_COMM_WORLD, 8) ! mpi_abort
    if (mode == 'segv') depth(1) = 1 ! segv
    if (mode == 'overflow') call descend(1)
    calls = calls + 1
  end subroutine

  recursive subroutine descend(level)
    integer, intent(in) :: level
    real(8), volatile :: column(4000)
    column(1) = level
    if (level > 0) call descend(level + 1)
    calls = calls + int(column(1))
  end subroutine
end module

program mishaps
  use ocean
  implicit none
  character(32) :: mode
  integer :: rank
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call get_command_argument(1, mode)
  call MPI_Barrier(MPI_COMM_WORLD)
  if (rank == 1) then
    call sleep(1)
    call go_wrong(trim(mode))
  end if
  call MPI_Barrier(MPI_COMM_WORLD) ! wait
  call MPI_Finalize()
end program
