! Three quarters of the time is under winds and one under tides, both in smooth, whose frame of 400 KB is larger
! than any stack copy.
module weather
  implicit none
  real(8), volatile :: total = 1
contains
  recursive subroutine smooth(duration)
    real(8), intent(in) :: duration
    real(8) :: field(51200), began, clock
    integer :: cell, pass
    field = total
    call cpu_time(began)
    do
      do pass = 1, 4
        do cell = 2, size(field)
          field(cell) = (field(cell - 1) + field(cell)) / 2 + 1d-12
        end do
      end do
      call cpu_time(clock)
      if (clock - began >= duration) exit
    end do
    total = field(size(field))
  end subroutine

  subroutine winds()
    call smooth(0.15d0)
    total = total + 1
  end subroutine

  subroutine tides()
    call smooth(0.05d0)
    total = total - 1
  end subroutine
end module

program forecast
  use weather
  implicit none
  integer :: hour
  do hour = 1, 15
    call winds()
    call tides()
  end do
end program
