! Resumes what any language saved, checks it, and saves the next step. So do its two namesakes.
program exchange
  use, intrinsic :: iso_c_binding
  use ckpt
  implicit none
  type :: particle
    integer(c_int8_t) :: charge
    real(c_double) :: position(2)
  end type
  type(particle), target :: particles(2)
  real(c_double), target :: grid(3, 2)
  integer, target :: step
  character(7), target :: author
  type(ckpt_type) :: particle_type
  type(ckpt_job) :: job
  logical :: restored
  integer :: i

  call ckpt_type_struct(particle_type, particles(1), &
    [ckpt_field('charge', particles(1)%charge), ckpt_field('position', particles(1)%position)])
  step = 0
  author = 'nobody'
  call ckpt_open(job, 'exchange')
  call ckpt_fixed(job, 'cells', 6)
  call ckpt_protect(job, 'step', step)
  call ckpt_protect(job, 'author', author)
  call ckpt_protect(job, 'grid', grid)
  call ckpt_protect(job, 'particles', particles, particle_type, c_loc(particles))
  call ckpt_ignore(job, '__python__')
  call ckpt_resume(job, restored)
  if (restored) then
    if (any(nint(grid) /= reshape([(10*step + i, i = 0, 5)], [3, 2]))) error stop 'grid'
    if (particles(2)%charge /= step .or. nint(particles(2)%position(2)) /= -step) &
      error stop 'particles'
  end if
  print '(a, 1x, i0)', trim(author), step

  step = step + 1
  author = 'fortran'
  grid = reshape([(10*step + i, i = 0, 5)], [3, 2])
  particles = particle(int(step, c_int8_t), [0, -step])
  call ckpt_save(job, step)
  call ckpt_close(job)
  call ckpt_type_release(particle_type)
end program
