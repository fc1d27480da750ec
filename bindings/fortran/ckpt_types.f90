! Derived types, and listings of what they copy.
module ckpt_types
  use, intrinsic :: iso_fortran_env, only: output_unit
  use ckpt_c
  use ckpt_errors
  use ckpt_memory
  implicit none
  private
  public :: ckpt_type_struct, ckpt_type_contiguous, ckpt_type_vector, ckpt_type_indexed, &
    ckpt_type_subarray, ckpt_type_release, ckpt_type_size, ckpt_type_extent, &
    ckpt_print_pack_actions, ckpt_print_unpack_actions
  public :: field_of, listing, open_listing, print_listing

  type, public :: ckpt_component
    private
    character(257) :: name ! room to pass on a name that is too long
    type(memory) :: place
  end type

  ! Text that C prints, on its way to a Fortran unit.
  type :: listing
    type(c_ptr) :: stream, text
    integer(c_size_t) :: length
  end type

contains

  type(ckpt_component) function field_of(name, place)
    character(*), intent(in) :: name
    type(memory), intent(in) :: place
    field_of = ckpt_component(c_text(name(:min(len(name), 256))), place)
  end function

  ! The fields are components of `sample`, and serve once.
  subroutine ckpt_type_struct(datatype, sample, fields, stat, errmsg)
    type(ckpt_type), intent(out) :: datatype
    type(*), intent(in), target :: sample(..)
    type(ckpt_component), intent(in), target :: fields(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_field) :: described(size(fields))
    integer(c_intptr_t) :: offset
    integer(c_size_t) :: extent
    integer :: i, stray
    extent = c_element_bytes(sample)
    stray = 0
    do i = 1, size(fields)
      associate (place => fields(i)%place)
        offset = transfer(place%address, offset) - transfer(c_loc(sample), offset)
        if (offset < 0 .or. offset > extent .or. place%fault /= '') stray = i
        described(i) = c_field(c_loc(fields(i)%name), offset, place%count, place%datatype%handle)
      end associate
    end do
    if (stray == 0) then
      call report(c_type_struct(described, size(fields, kind=c_size_t), extent, datatype%handle), &
                  stat, errmsg)
    else
      call refuse(CKPT_EINVAL, 'the field "'//text_at(described(stray)%name)//'" does not lie '// &
                  'in the sample. Pack allocatable and pointer components in a callback', &
                  stat, errmsg)
    end if
    do i = 1, size(fields)
      call c_type_release(described(i)%datatype)
    end do
  end subroutine

  subroutine ckpt_type_contiguous(datatype, count, base, stat, errmsg)
    type(ckpt_type), intent(out) :: datatype
    integer, intent(in) :: count
    type(ckpt_type), intent(in) :: base
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call report(c_type_contiguous(int(count, c_size_t), base%handle, datatype%handle), stat, errmsg)
  end subroutine

  ! Strides and displacements may not be negative, since the cells would lie before the variable.
  subroutine ckpt_type_vector(datatype, count, block, stride, base, stat, errmsg)
    type(ckpt_type), intent(out) :: datatype
    integer, intent(in) :: count, block, stride
    type(ckpt_type), intent(in) :: base
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (min(count, block, stride) < 0) then
      call refuse(CKPT_EINVAL, 'a count, block or stride is negative', stat, errmsg)
      return
    end if
    call report(c_type_vector(int(count, c_size_t), int(block, c_size_t), int(stride, c_intptr_t), &
                              base%handle, datatype%handle), stat, errmsg)
  end subroutine

  ! Blocks of the given lengths, at `starts` (from 1) in an array of `length` elements.
  subroutine ckpt_type_indexed(datatype, length, blocks, starts, base, stat, errmsg)
    type(ckpt_type), intent(out) :: datatype
    integer, intent(in) :: length, blocks(:), starts(:)
    type(ckpt_type), intent(in) :: base
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_intptr_t) :: picked
    integer(c_int) :: rc
    logical :: inside
    inside = size(blocks) == size(starts)
    if (inside) inside = all(starts >= 1 .and. blocks >= 0 .and. blocks <= length - starts + 1)
    if (.not. inside) then
      call refuse(CKPT_EINVAL, 'each block needs a start, and must lie within 1:length', &
                  stat, errmsg)
      return
    end if
    rc = c_type_indexed(size(blocks, kind=c_size_t), int(blocks, c_size_t), &
                        int(starts - 1, c_intptr_t), base%handle, picked)
    if (rc == CKPT_OK) &
      rc = c_type_resized(picked, 0_c_intptr_t, length*c_type_extent(base%handle), datatype%handle)
    call c_type_release(picked)
    call report(rc, stat, errmsg)
  end subroutine

  ! A box of `subsizes` cells at `starts` (from 1) in an array of the shape `sizes`.
  subroutine ckpt_type_subarray(datatype, sizes, subsizes, starts, base, stat, errmsg)
    type(ckpt_type), intent(out) :: datatype
    integer, intent(in) :: sizes(:), subsizes(:), starts(:)
    type(ckpt_type), intent(in) :: base
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (any([size(subsizes), size(starts)] /= size(sizes)) .or. any(starts < 1)) then
      call refuse(CKPT_EINVAL, 'each dimension needs a size, a subsize and a start from 1', &
                  stat, errmsg)
      return
    end if
    call report(c_type_subarray(size(sizes, kind=c_size_t), int(sizes, c_size_t), &
                                int(subsizes, c_size_t), int(starts - 1, c_size_t), &
                                c_fortran_order, base%handle, datatype%handle), stat, errmsg)
  end subroutine

  subroutine ckpt_type_release(datatype)
    type(ckpt_type), intent(inout) :: datatype
    call c_type_release(datatype%handle)
    datatype = ckpt_type()
  end subroutine

  integer(c_size_t) function ckpt_type_size(datatype)
    type(ckpt_type), intent(in) :: datatype
    ckpt_type_size = c_type_size(datatype%handle)
  end function

  integer(c_size_t) function ckpt_type_extent(datatype)
    type(ckpt_type), intent(in) :: datatype
    ckpt_type_extent = c_type_extent(datatype%handle)
  end function

  subroutine open_listing(lines)
    type(listing), intent(out), target :: lines
    lines%stream = c_open_memstream(c_loc(lines%text), c_loc(lines%length))
    if (.not. c_associated(lines%stream)) error stop 'ckpt: out of memory'
  end subroutine

  ! Prints what a call with the result `rc` has put in the listing, and frees that.
  subroutine print_listing(lines, rc, unit, stat, errmsg)
    type(listing), intent(inout), target :: lines
    integer(c_int), intent(in) :: rc
    integer, intent(in), optional :: unit
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: text
    integer :: first, last, chosen
    if (c_fclose(lines%stream) /= 0) error stop 'ckpt: out of memory'
    text = text_at(lines%text)
    call c_free(lines%text)
    call report(rc, stat, errmsg)
    chosen = output_unit
    if (present(unit)) chosen = unit
    first = 1
    do last = 1, merge(len(text), 0, rc == CKPT_OK)
      if (text(last:last) /= c_new_line) cycle
      write (chosen, '(a)') text(first:last - 1)
      first = last + 1
    end do
  end subroutine

  subroutine print_actions(list, datatype, count, memory_offset, packed_offset, unit, stat, errmsg)
    procedure(c_type_print_pack_actions) :: list
    type(ckpt_type), intent(in) :: datatype
    integer, intent(in) :: count
    integer, intent(in), optional :: memory_offset, packed_offset, unit
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(listing), target :: lines
    integer(c_intptr_t) :: from
    integer(c_size_t) :: to
    from = 0
    to = 0
    if (present(memory_offset)) from = memory_offset
    if (present(packed_offset)) to = packed_offset
    call open_listing(lines)
    call print_listing(lines, list(lines%stream, datatype%handle, int(count, c_size_t), from, to), &
                       unit, stat, errmsg)
  end subroutine

  subroutine ckpt_print_pack_actions(datatype, count, memory_offset, packed_offset, unit, stat, &
                                     errmsg)
    type(ckpt_type), intent(in) :: datatype
    integer, intent(in) :: count
    integer, intent(in), optional :: memory_offset, packed_offset, unit
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call print_actions(c_type_print_pack_actions, datatype, count, memory_offset, packed_offset, &
                       unit, stat, errmsg)
  end subroutine

  subroutine ckpt_print_unpack_actions(datatype, count, memory_offset, packed_offset, unit, stat, &
                                       errmsg)
    type(ckpt_type), intent(in) :: datatype
    integer, intent(in) :: count
    integer, intent(in), optional :: memory_offset, packed_offset, unit
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call print_actions(c_type_print_unpack_actions, datatype, count, memory_offset, packed_offset, &
                       unit, stat, errmsg)
  end subroutine
end module
