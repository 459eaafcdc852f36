! Dies in one of the ways in which Fortran programs do. Usage: deaths_fortran WAY
program deaths
  implicit none
  character(len=20) :: way
  integer :: cells(3), n
  call get_command_argument(1, way)
  n = len_trim(way)
  select case (way)
  case ('opens')
    open (10, file='grid.dat', status='old') ! opens
  case ('bounds')
    cells(n) = 1 ! bounds
    print *, cells
  case ('stops')
    error stop 'the time step is negative' ! stops
  case ('prints')
    print *, 'Error: nx must be even'
    stop 1 ! prints
  end select
end program
