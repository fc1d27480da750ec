! Heat spreads over a plate whose columns are shared among the ranks. It resumes on any number of
! them, and ends with the same bits.
!
!     mpirun -n 4 plate-mpi [STEPS]
program plate_mpi
  use, intrinsic :: iso_fortran_env, only: output_unit, real64
  use mpi_f08
  use ckpt
  implicit none
  integer, parameter :: n = 96
  real(real64), allocatable, target :: grid(:, :), next(:, :), spare(:, :)
  integer, target :: step
  type(ckpt_job) :: job
  character(20) :: argument
  logical :: stopping
  integer :: rank, ranks, first, columns, last, i

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  if (ranks > n) error stop 'plate-mpi: more ranks than columns'
  call get_command_argument(1, argument)
  last = 1000000
  if (argument /= '') read (argument, *) last

  first = rank*n/ranks + 1
  columns = (rank + 1)*n/ranks + 1 - first
  allocate (grid(0:n + 1, 0:columns + 1), source=0.0_real64)
  grid(0, :) = [(first + i - 1, i = 0, columns + 1)] ! the upper edge gets hotter to the right
  allocate (next, source=grid)
  step = 0

  call ckpt_open(job, 'plate')
  call ckpt_fixed(job, 'size', n)
  call ckpt_protect(job, 'step', step)
  call ckpt_set_flags(job, 'step', CKPT_SHARED)
  call ckpt_protect(job, 'grid', grid)
  call ckpt_block(job, 'grid', global=[n, n], start=[1, first], extents=[n, columns], ghosts=[1, 1])
  call ckpt_resume(job)
  if (rank == 0) print '(a, i0)', 'plate: from step ', step
  flush (output_unit)

  stopping = .false.
  do while (step < last .and. .not. stopping)
    call pass_column(columns, rank + 1, 0, rank - 1)
    call pass_column(1, rank - 1, columns + 1, rank + 1)
    next(1:n, 1:columns) = (grid(:n - 1, 1:columns) + grid(2:, 1:columns) + &
                            grid(1:n, :columns - 1) + grid(1:n, 2:))/4
    call move_alloc(grid, spare)
    call move_alloc(next, grid)
    call move_alloc(spare, next)
    call ckpt_update(job, 'grid', grid) ! it is other memory now
    step = step + 1
    call ckpt_step(job, step, stopping)
  end do

  if (.not. stopping) call ckpt_finish(job) ! the result is the final snapshot
  call ckpt_close(job)
  deallocate (grid, next)
  call MPI_Finalize()

contains

  integer function neighbour(other)
    integer, intent(in) :: other
    neighbour = merge(other, MPI_PROC_NULL, other >= 0 .and. other < ranks)
  end function

  subroutine pass_column(sent, to, received, from)
    integer, intent(in) :: sent, to, received, from
    call MPI_Sendrecv(grid(1, sent), n, MPI_DOUBLE_PRECISION, neighbour(to), 0, grid(1, received), &
                      n, MPI_DOUBLE_PRECISION, neighbour(from), 0, MPI_COMM_WORLD, &
                      MPI_STATUS_IGNORE)
  end subroutine
end program
