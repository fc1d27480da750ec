! What the module uses of ckpt.h and of the C library. Types pass as integers, so that the built-in
! ones can be constants.
module ckpt_c
  use, intrinsic :: iso_c_binding
  implicit none

  integer, parameter :: c_dims_max = 15
  integer(c_int), parameter :: c_fortran_order = 1, c_my_rank = -1, c_pin = 1
  integer(c_int), parameter :: c_outcome_restored = 2, c_outcome_stop = 3

  type, bind(c) :: c_options
    integer(c_size_t) :: struct_size
    type(c_ptr) :: texts(7) = c_null_ptr ! store, every, keep, staging, signals, triggers, timeout
    integer(c_int) :: rank = 0, size = 0
    type(c_ptr) :: launch = c_null_ptr
    type(c_funptr) :: log = c_null_funptr
    type(c_ptr) :: log_context = c_null_ptr
  end type

  type, bind(c) :: c_status
    integer(c_size_t) :: struct_size
    type(c_ptr) :: name, store
    integer(c_int) :: rank, size
    integer(c_int64_t) :: restored_seq, restored_step, durable_seq, durable_step
  end type

  type, bind(c) :: c_region_info
    integer(c_size_t) :: struct_size
    type(c_ptr) :: name, datatype
    integer(c_size_t) :: count
    integer(c_int) :: kind, order
    logical(c_bool) :: shared, block
    integer(c_size_t) :: ndims, extents(c_dims_max), global(c_dims_max), start(c_dims_max)
  end type

  type, bind(c) :: c_field
    type(c_ptr) :: name
    integer(c_size_t) :: offset, count
    integer(c_intptr_t) :: datatype
  end type

  interface
    type(c_ptr) function c_error() bind(c, name='ckpt_error')
      import
    end function
    integer(c_int) function c_open(name, options, job) bind(c, name='ckpt_open')
      import
      character(kind=c_char), intent(in) :: name(*)
      type(c_options), intent(in) :: options
      type(c_ptr), intent(out) :: job
    end function
    integer(c_int) function c_resume(job) bind(c, name='ckpt_resume')
      import
      type(c_ptr), value :: job
    end function
    integer(c_int) function c_step(job, step) bind(c, name='ckpt_step')
      import
      type(c_ptr), value :: job
      integer(c_int64_t), value :: step
    end function
    integer(c_int) function c_save_as(job, step, label, flags) bind(c, name='ckpt_save_as')
      import
      type(c_ptr), value :: job, label
      integer(c_int64_t), value :: step
      integer(c_int), value :: flags
    end function
    integer(c_int) function c_wait(job) bind(c, name='ckpt_wait')
      import
      type(c_ptr), value :: job
    end function
    integer(c_int) function c_finish(job) bind(c, name='ckpt_finish')
      import
      type(c_ptr), value :: job
    end function
    integer(c_int) function c_close(job) bind(c, name='ckpt_close')
      import
      type(c_ptr), value :: job
    end function
    integer(c_int) function c_request(job, stop) bind(c, name='ckpt_request')
      import
      type(c_ptr), value :: job
      logical(c_bool), value :: stop
    end function
    integer(c_int) function c_get_status(job, status) bind(c, name='ckpt_get_status')
      import
      type(c_ptr), value :: job
      type(c_status), intent(inout) :: status
    end function
    integer(c_int) function c_protect(job, name, data, count, datatype) &
        bind(c, name='ckpt_protect')
      import
      type(c_ptr), value :: job, data
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: count
      integer(c_intptr_t), value :: datatype
    end function
    integer(c_int) function c_fixed(job, name, data, count, datatype) bind(c, name='ckpt_fixed')
      import
      type(c_ptr), value :: job, data
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: count
      integer(c_intptr_t), value :: datatype
    end function
    integer(c_int) function c_update(job, name, data, count) bind(c, name='ckpt_update')
      import
      type(c_ptr), value :: job, data
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: count
    end function
    integer(c_int) function c_unprotect(job, name) bind(c, name='ckpt_unprotect')
      import
      type(c_ptr), value :: job
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_set_flags(job, name, flags) bind(c, name='ckpt_set_flags')
      import
      type(c_ptr), value :: job
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), value :: flags
    end function
    integer(c_int) function c_changed(job, name) bind(c, name='ckpt_changed')
      import
      type(c_ptr), value :: job
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_restored(job, name) bind(c, name='ckpt_restored')
      import
      type(c_ptr), value :: job
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_defer(job, name) bind(c, name='ckpt_defer')
      import
      type(c_ptr), value :: job
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_ignore(job, name) bind(c, name='ckpt_ignore')
      import
      type(c_ptr), value :: job
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_shape(job, name, ndims, extents, order) bind(c, name='ckpt_shape')
      import
      type(c_ptr), value :: job
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: ndims
      integer(c_size_t), intent(in) :: extents(*)
      integer(c_int), value :: order
    end function
    integer(c_int) function c_block(job, name, ndims, global, start, extents, before, &
        after, order) &
        bind(c, name='ckpt_block')
      import
      type(c_ptr), value :: job
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: ndims
      integer(c_size_t), intent(in) :: global(*), start(*), extents(*), before(*), after(*)
      integer(c_int), value :: order
    end function
    integer(c_int) function c_protect_callbacks(job, name, save, load, context) &
        bind(c, name='ckpt_protect_callbacks')
      import
      type(c_ptr), value :: job, context
      character(kind=c_char), intent(in) :: name(*)
      type(c_funptr), value :: save, load
    end function
    integer(c_int) function c_on_capture(job, hook, context) bind(c, name='ckpt_on_capture')
      import
      type(c_ptr), value :: job, context
      type(c_funptr), value :: hook
    end function
    integer(c_int) function c_protect_file(job, name, path) bind(c, name='ckpt_protect_file')
      import
      type(c_ptr), value :: job
      character(kind=c_char), intent(in) :: name(*), path(*)
    end function
    integer(c_int) function c_protect_log(job, name, path) bind(c, name='ckpt_protect_log')
      import
      type(c_ptr), value :: job
      character(kind=c_char), intent(in) :: name(*), path(*)
    end function
    integer(c_int) function c_stored_ranks(job) bind(c, name='ckpt_stored_ranks')
      import
      type(c_ptr), value :: job
    end function
    integer(c_int) function c_stored_find(job, rank, name, info) bind(c, name='ckpt_stored_find')
      import
      type(c_ptr), value :: job
      integer(c_int), value :: rank
      character(kind=c_char), intent(in) :: name(*)
      type(c_region_info), intent(inout) :: info
    end function
    integer(c_int) function c_read(job, rank, name, data, count, datatype) &
        bind(c, name='ckpt_read')
      import
      type(c_ptr), value :: job, data
      integer(c_int), value :: rank
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), intent(inout) :: count
      integer(c_intptr_t), value :: datatype
    end function
    integer(c_int) function c_type_struct(fields, n, extent, made) bind(c, name='ckpt_type_struct')
      import
      type(c_field), intent(in) :: fields(*)
      integer(c_size_t), value :: n, extent
      integer(c_intptr_t), intent(out) :: made
    end function
    integer(c_int) function c_type_contiguous(count, base, made) &
        bind(c, name='ckpt_type_contiguous')
      import
      integer(c_size_t), value :: count
      integer(c_intptr_t), value :: base
      integer(c_intptr_t), intent(out) :: made
    end function
    integer(c_int) function c_type_vector(count, block, stride, base, made) &
        bind(c, name='ckpt_type_vector')
      import
      integer(c_size_t), value :: count, block
      integer(c_intptr_t), value :: stride, base
      integer(c_intptr_t), intent(out) :: made
    end function
    integer(c_int) function c_type_indexed(count, blocks, displacements, base, made) &
        bind(c, name='ckpt_type_indexed')
      import
      integer(c_size_t), value :: count
      integer(c_size_t), intent(in) :: blocks(*)
      integer(c_intptr_t), intent(in) :: displacements(*)
      integer(c_intptr_t), value :: base
      integer(c_intptr_t), intent(out) :: made
    end function
    integer(c_int) function c_type_subarray(ndims, sizes, subsizes, starts, order, base, made) &
        bind(c, name='ckpt_type_subarray')
      import
      integer(c_size_t), value :: ndims
      integer(c_size_t), intent(in) :: sizes(*), subsizes(*), starts(*)
      integer(c_int), value :: order
      integer(c_intptr_t), value :: base
      integer(c_intptr_t), intent(out) :: made
    end function
    integer(c_int) function c_type_resized(base, lower, extent, made) &
        bind(c, name='ckpt_type_resized')
      import
      integer(c_intptr_t), value :: base, lower
      integer(c_size_t), value :: extent
      integer(c_intptr_t), intent(out) :: made
    end function
    integer(c_intptr_t) function c_type_retain(datatype) bind(c, name='ckpt_type_retain')
      import
      integer(c_intptr_t), value :: datatype
    end function
    subroutine c_type_release(datatype) bind(c, name='ckpt_type_release')
      import
      integer(c_intptr_t), value :: datatype
    end subroutine
    integer(c_size_t) function c_type_size(datatype) bind(c, name='ckpt_type_size')
      import
      integer(c_intptr_t), value :: datatype
    end function
    integer(c_size_t) function c_type_extent(datatype) bind(c, name='ckpt_type_extent')
      import
      integer(c_intptr_t), value :: datatype
    end function
    integer(c_int) function c_type_print_pack_actions(stream, datatype, count, memory, packed) &
        bind(c, name='ckpt_type_print_pack_actions')
      import
      type(c_ptr), value :: stream
      integer(c_intptr_t), value :: datatype, memory
      integer(c_size_t), value :: count, packed
    end function
    integer(c_int) function c_type_print_unpack_actions(stream, datatype, count, memory, packed) &
        bind(c, name='ckpt_type_print_unpack_actions')
      import
      type(c_ptr), value :: stream
      integer(c_intptr_t), value :: datatype, memory
      integer(c_size_t), value :: count, packed
    end function
    type(c_ptr) function c_buffer_new() bind(c, name='ckpt_buffer_new')
      import
    end function
    subroutine c_buffer_clear(buffer) bind(c, name='ckpt_buffer_clear')
      import
      type(c_ptr), value :: buffer
    end subroutine
    subroutine c_buffer_rewind(buffer) bind(c, name='ckpt_buffer_rewind')
      import
      type(c_ptr), value :: buffer
    end subroutine
    subroutine c_buffer_free(buffer) bind(c, name='ckpt_buffer_free')
      import
      type(c_ptr), value :: buffer
    end subroutine
    integer(c_int) function c_pack(buffer, data, count, datatype) bind(c, name='ckpt_pack')
      import
      type(c_ptr), value :: buffer, data
      integer(c_size_t), value :: count
      integer(c_intptr_t), value :: datatype
    end function
    integer(c_int) function c_unpack_exact(buffer, data, count, datatype) &
        bind(c, name='ckpt_unpack_exact')
      import
      type(c_ptr), value :: buffer, data
      integer(c_size_t), value :: count
      integer(c_intptr_t), value :: datatype
    end function
    integer(c_int) function c_peek(buffer, datatype, count) bind(c, name='ckpt_peek')
      import
      type(c_ptr), value :: buffer, datatype
      integer(c_size_t), intent(inout) :: count
    end function
    integer(c_int) function c_buffer_print(stream, prefix, buffer) &
        bind(c, name='ckpt_buffer_print')
      import
      type(c_ptr), value :: stream, prefix, buffer
    end function
    type(c_ptr) function c_buffer_bytes(buffer, size) bind(c, name='ckpt_buffer_bytes')
      import
      type(c_ptr), value :: buffer
      integer(c_size_t), intent(inout) :: size
    end function
    integer(c_int) function c_buffer_load(buffer, bytes, size) bind(c, name='ckpt_buffer_load')
      import
      type(c_ptr), value :: buffer, bytes
      integer(c_size_t), value :: size
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
    type(c_ptr) function c_open_memstream(text, size) bind(c, name='open_memstream')
      import
      type(c_ptr), value :: text, size
    end function
    integer(c_int) function c_fclose(stream) bind(c, name='fclose')
      import
      type(c_ptr), value :: stream
    end function
    subroutine c_free(memory) bind(c, name='free')
      import
      type(c_ptr), value :: memory
    end subroutine
    logical(c_bool) function c_is_dense(array, bytes) bind(c, name='ckpt__fortran_is_dense')
      import
      type(*), intent(in) :: array(..)
      integer(c_size_t), value :: bytes
    end function
    logical(c_bool) function c_is_text(array) bind(c, name='ckpt__fortran_is_text')
      import
      type(*), intent(in) :: array(..)
    end function
    integer(c_size_t) function c_element_bytes(array) bind(c, name='ckpt__fortran_element_bytes')
      import
      type(*), intent(in) :: array(..)
    end function
  end interface
end module
