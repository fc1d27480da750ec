! Fortran's side: see main.c.
program side
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use, intrinsic :: iso_c_binding, only: c_int
  use ckpt
  implicit none
  integer(int64), allocatable, target :: words(:)
  integer(int64) :: i, bits
  real(real64) :: start, stall
  type(ckpt_job) :: job
  logical :: restored
  interface
    subroutine rest(seconds) bind(c, name='sleep')
      import :: c_int
      integer(c_int), value :: seconds
    end subroutine
  end interface

  allocate (words(argument(1)/8))
  bits = 88172645463325252_int64
  do i = 1, size(words, kind=int64)
    bits = ieor(bits, shiftl(bits, 13))
    bits = ieor(bits, shiftr(bits, 7))
    bits = ieor(bits, shiftl(bits, 17))
    words(i) = bits
  end do

  start = now()
  call ckpt_open(job, 'bench')
  call ckpt_fixed(job, 'count', size(words, kind=int64))
  call ckpt_protect(job, 'words', words)
  call ckpt_resume(job, restored)
  if (restored) print '(f12.6)', now() - start
  if (argument(2) > 0) call rest(3_c_int)
  do i = 1, argument(2)
    words = words + 1
    start = now()
    call ckpt_save(job, i)
    stall = now() - start
    call ckpt_wait(job)
    print '(f12.6)', stall, now() - start
  end do
  call ckpt_close(job)

contains

  integer(int64) function argument(place)
    integer, intent(in) :: place
    character(20) :: word
    call get_command_argument(place, word)
    read (word, *) argument
  end function

  real(real64) function now()
    integer(int64) :: ticks, rate
    call system_clock(ticks, rate)
    now = real(ticks, real64)/rate
  end function
end program
