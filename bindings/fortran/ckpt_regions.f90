! A job's regions of memory, and what a snapshot holds.
module ckpt_regions
  use, intrinsic :: iso_fortran_env, only: int32, int64
  use ckpt_c
  use ckpt_errors
  use ckpt_memory
  use ckpt_jobs, only: ckpt_job, remembered
  implicit none
  private
  public :: ckpt_block, ckpt_set_flags, ckpt_unprotect, ckpt_changed, ckpt_defer, ckpt_ignore, &
    ckpt_restored, ckpt_stored_ranks, ckpt_stored_shape
  public :: protect_memory, update_memory, fix_memory, read_memory

  integer, parameter, public :: CKPT_OPTIONAL = 1, CKPT_SHARED = 2, CKPT_UNCHANGED = 4

  interface ckpt_block
    module procedure block_32, block_64
  end interface

contains

  pure function region(name)
    character(*), intent(in) :: name
    character(len_trim(name) + 9) :: region
    region = 'region "'//trim(name)//'"'
  end function

  integer(c_int) function give_shape(job, name, place)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name
    type(memory), intent(in) :: place
    give_shape = c_shape(job%handle, c_text(name), place%ndims, place%extents, c_fortran_order)
  end function

  subroutine protect_memory(job, name, place, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name
    type(memory), intent(in) :: place
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(memory), pointer :: known
    integer(c_int) :: rc
    if (.not. usable(place, region(name), stat, errmsg)) return
    rc = c_protect(job%handle, c_text(name), place%address, place%count, place%datatype%handle)
    if (rc == CKPT_OK) then
      known => remembered(job, name, add=.true.)
      known = place
      rc = give_shape(job, name, place)
    end if
    call release(place, rc, stat, errmsg)
  end subroutine

  ! The region keeps its type, and with the same shape its block.
  subroutine update_memory(job, name, place, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name
    type(memory), intent(in) :: place
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(memory), pointer :: known
    type(memory) :: checked
    integer(c_int) :: rc
    checked = place
    known => remembered(job, name, add=.false.)
    if (.not. associated(known)) then
      checked%fault = 'is not protected; call ckpt_protect first'
    else if (place%fault == '' .and. place%element /= known%element) then
      checked%fault = 'was protected with another type or length; unprotect it, and protect it anew'
    end if
    if (.not. usable(checked, region(name), stat, errmsg)) return
    rc = c_update(job%handle, c_text(name), place%address, place%count)
    if (rc == CKPT_OK .and. any([place%ndims, place%extents] /= [known%ndims, known%extents])) &
      rc = give_shape(job, name, place)
    if (rc == CKPT_OK) known = place
    call release(place, rc, stat, errmsg)
  end subroutine

  subroutine fix_memory(job, name, place, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name
    type(memory), intent(in) :: place
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (.not. usable(place, region(name), stat, errmsg)) return
    call release(place, c_fixed(job%handle, c_text(name), place%address, place%count, &
                                place%datatype%handle), stat, errmsg)
  end subroutine

  subroutine read_memory(job, name, place, rank, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name
    type(memory), intent(in) :: place
    integer, intent(in), optional :: rank
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_size_t) :: count
    integer(c_int) :: rc
    if (.not. usable(place, region(name), stat, errmsg)) return
    count = place%count
    rc = c_read(job%handle, saved_rank(rank), c_text(name), place%address, count, &
                place%datatype%handle)
    call release(place, rc, stat, errmsg)
    if (rc == CKPT_OK .and. count /= place%count) call refuse(CKPT_EMISMATCH, region(name)// &
      ' fills only part of the variable; ckpt_stored_shape gives its shape', stat, errmsg)
  end subroutine

  integer(c_int) function saved_rank(rank)
    integer, intent(in), optional :: rank
    saved_rank = c_my_rank
    if (present(rank)) saved_rank = rank
  end function

  ! The region is `extents` cells of the global array from `start`, which counts from 1. In memory,
  ! `ghosts` cells lie on both sides of each dimension, unless `ghosts_after` says otherwise.
  subroutine block_64(job, name, global, start, extents, ghosts, ghosts_after, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name
    integer(int64), intent(in) :: global(:), start(:), extents(:)
    integer, intent(in), optional :: ghosts(:), ghosts_after(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_size_t), allocatable :: before(:), after(:)
    allocate (before(size(global)), source=0_c_size_t)
    if (present(ghosts)) before = ghosts
    allocate (after, source=before)
    if (present(ghosts_after)) after = ghosts_after
    if (any([size(start), size(extents), size(before), size(after)] /= size(global))) then
      call refuse(CKPT_EINVAL, region(name)//': each list needs a number for each dimension', &
                  stat, errmsg)
    else if (any([start - 1, extents, before, after, global - (start - 1) - extents] < 0)) then
      call refuse(CKPT_EINVAL, region(name)//': the block must lie within the global array, '// &
                  'whose cells count from 1, and no number may be negative', stat, errmsg)
    else
      call report(c_block(job%handle, c_text(name), size(global, kind=c_size_t), global, &
                          start - 1, extents, before, after, c_fortran_order), stat, errmsg)
    end if
  end subroutine

  subroutine block_32(job, name, global, start, extents, ghosts, ghosts_after, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name
    integer(int32), intent(in) :: global(:), start(:), extents(:)
    integer, intent(in), optional :: ghosts(:), ghosts_after(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call block_64(job, name, int(global, int64), int(start, int64), int(extents, int64), ghosts, &
                  ghosts_after, stat, errmsg)
  end subroutine

  subroutine ckpt_set_flags(job, name, flags, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name
    integer, intent(in) :: flags
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call report(c_set_flags(job%handle, c_text(name), int(flags, c_int)), stat, errmsg)
  end subroutine

  subroutine ckpt_unprotect(job, name, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call report(c_unprotect(job%handle, c_text(name)), stat, errmsg)
  end subroutine

  subroutine ckpt_changed(job, name, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call report(c_changed(job%handle, c_text(name)), stat, errmsg)
  end subroutine

  subroutine ckpt_defer(job, name, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call report(c_defer(job%handle, c_text(name)), stat, errmsg)
  end subroutine

  subroutine ckpt_ignore(job, name, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call report(c_ignore(job%handle, c_text(name)), stat, errmsg)
  end subroutine

  logical function ckpt_restored(job, name, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: rc
    rc = c_restored(job%handle, c_text(name))
    call report(rc, stat, errmsg)
    ckpt_restored = rc == c_outcome_restored
  end function

  ! 0 on a fresh start.
  integer function ckpt_stored_ranks(job, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: rc
    rc = c_stored_ranks(job%handle)
    call report(rc, stat, errmsg)
    ckpt_stored_ranks = max(0, rc)
  end function

  ! The shape to allocate for a stored region. `extents` stays unallocated if there is none.
  subroutine ckpt_stored_shape(job, name, extents, rank, stat, errmsg)
    type(ckpt_job), intent(in) :: job
    character(*), intent(in) :: name
    integer(int64), allocatable, intent(out) :: extents(:)
    integer, intent(in), optional :: rank
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_region_info) :: info
    integer(c_int) :: rc
    info%struct_size = c_sizeof(info)
    rc = c_stored_find(job%handle, saved_rank(rank), c_text(name), info)
    call report(merge(0_c_int, rc, rc == CKPT_ENOENT), stat, errmsg)
    if (rc < 0) return
    extents = info%extents(:info%ndims)
    if (info%order /= c_fortran_order) extents = info%extents(info%ndims:1:-1)
    if (info%ndims == 0) extents = [info%count]
  end subroutine
end module
