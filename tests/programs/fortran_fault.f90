! Works for a moment and then faults, so that the Fortran runtime's own handler speaks.
program fortran_fault
  implicit none
  real(8), pointer, volatile :: missing => null()
  real(8) :: now
  do
    call cpu_time(now)
    if (now > 0.2d0) exit
  end do
  missing = now
end program
