! A plucked string. Kill it whenever you like; the same command resumes it.
!
!     wave [STEPS]
program wave
  use, intrinsic :: iso_fortran_env, only: output_unit, real64
  use ckpt
  implicit none
  integer, parameter :: n = 20000
  real(real64), target :: height(n), speed(n)
  integer, target :: step
  type(ckpt_job) :: job
  character(20) :: argument
  logical :: stopping
  integer :: last, i, unit

  call get_command_argument(1, argument)
  last = 1000000
  if (argument /= '') read (argument, *) last
  height = [(min(3*(i - 1), n - i), i = 1, n)]/real(n, real64)
  speed = 0
  step = 0

  call ckpt_open(job, 'wave')
  call ckpt_fixed(job, 'points', n)
  call ckpt_protect(job, 'step', step)
  call ckpt_protect(job, 'height', height)
  call ckpt_protect(job, 'speed', speed)
  call ckpt_resume(job)
  print '(a, i0)', 'wave: from step ', step
  flush (output_unit)

  stopping = .false.
  do while (step < last .and. .not. stopping)
    speed(2:n - 1) = speed(2:n - 1) + (height(:n - 2) - 2*height(2:n - 1) + height(3:))/4
    height = height + speed
    step = step + 1
    call ckpt_step(job, step, stopping)
  end do

  if (.not. stopping) then
    open (newunit=unit, file='wave.out', access='stream', status='replace')
    write (unit) height
    close (unit)
    call ckpt_finish(job)
  end if
  call ckpt_close(job)
end program
