! The Fortran module, call by call. It ends with an error at the first check that fails.
module fixtures
  use, intrinsic :: iso_c_binding
  use ckpt
  implicit none
  type :: point
    integer :: id = 0
    real(c_double) :: x = 0
  end type
  type :: segment
    character(3) :: tag = ''
    type(point) :: ends(2)
  end type
  type(ckpt_job) :: job
  integer, allocatable, target :: cells(:, :)
  integer, allocatable :: queue(:)
  integer :: stat, failing = 0
  character(300) :: message

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (.not. condition) error stop what
  end subroutine

  subroutine expect_refusal(code, words)
    integer, intent(in) :: code
    character(*), intent(in) :: words
    call expect(stat == code .and. index(message, words) > 0, words//' / '//trim(message))
    message = ''
  end subroutine

  subroutine save_and_close()
    call ckpt_resume(job)
    call ckpt_save(job, 1)
    call ckpt_close(job)
  end subroutine

  subroutine follow_cells(outcome)
    integer, intent(inout) :: outcome
    outcome = failing
    call ckpt_update(job, 'cells', cells)
  end subroutine

  subroutine save_queue(buffer, outcome)
    type(ckpt_buffer), intent(inout) :: buffer
    integer, intent(inout) :: outcome
    call ckpt_pack(buffer, queue, outcome)
  end subroutine

  subroutine load_queue(buffer, outcome)
    type(ckpt_buffer), intent(inout) :: buffer
    integer, intent(inout) :: outcome
    integer(c_int64_t) :: count
    call ckpt_peek(buffer, count)
    allocate (queue(count))
    call ckpt_unpack(buffer, queue, outcome)
  end subroutine
end module

program checks
  use, intrinsic :: iso_fortran_env
  use fixtures
  implicit none
  call every_kind_comes_back()
  call sections_are_refused()
  call mismatches_are_refused()
  call allocatables_are_followed()
  call derived_types_nest()
  call buffers_take_sections()
  call logs_are_flushed_and_cut()

contains

  subroutine every_kind_comes_back()
    integer, parameter :: widest = maxval(integer_kinds), ucs4 = selected_char_kind('ISO_10646')
    type :: everything
      integer(int8) :: tiny(2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2) = 0
      integer(widest) :: wide = 0
      real(real32) :: single(-1:1, 2) = 0
      real(real128) :: quad(2) = 0
      complex(real64) :: pair = 0
      logical :: flags(3) = .false.
      logical(c_bool) :: flag = .false.
      character(5) :: words(2) = ''
      character(2, ucs4) :: letters = ucs4_''
    end type
    type(everything), target :: now, saved
    real, target :: nothing(0, 3)
    type(ckpt_status) :: status
    logical :: restored, stopping
    integer :: launch
    saved = everything(-7, huge(0_widest), 1.5, 1/3.0_real128, (1, -2), [.true., .false., .true.], &
                       .true., ['one  ', 'three'], char(955, ucs4))
    now = saved
    do launch = 1, 2
      call ckpt_open(job, 'kinds   ', keep='5', every='off', store='')
      call ckpt_protect(job, 'tiny', now%tiny)
      call ckpt_protect(job, 'wide', now%wide)
      call ckpt_protect(job, 'single', now%single)
      call ckpt_protect(job, 'quad', now%quad)
      call ckpt_protect(job, 'pair', now%pair)
      call ckpt_protect(job, 'flags', now%flags)
      call ckpt_protect(job, 'flag', now%flag)
      call ckpt_protect(job, 'words', now%words)
      call ckpt_protect(job, 'letters', now%letters)
      call ckpt_protect(job, 'nothing', nothing)
      call ckpt_resume(job, restored)
      call expect(restored .eqv. launch == 2, 'restored')
      call expect(all(now%tiny == -7) .and. now%wide == saved%wide .and. now%flag .and. &
        all(abs(now%single - 1.5) <= 0) .and. all(abs(now%quad - saved%quad) <= 0) .and. &
        abs(now%pair - saved%pair) <= 0 .and. all(now%flags .eqv. saved%flags) .and. &
        all(now%words == saved%words) .and. now%letters == saved%letters, 'values')
      call ckpt_save(job, launch*2_int64**40, label='kept', pin=.true.)
      call ckpt_wait(job)
      call ckpt_get_status(job, status)
      call expect(status%name == 'kinds' .and. status%durable_step == launch*2_int64**40, 'status')
      call ckpt_request(job, stop=.true.)
      stopping = .false.
      do while (.not. stopping)
        call ckpt_step(job, launch*2_int64**40 + 1, stopping)
      end do
      call ckpt_close(job)
      now = everything()
    end do
  end subroutine

  subroutine sections_are_refused()
    real(c_double), target :: a(4, 5)
    real(c_double), allocatable, target :: unallocated(:)
    real(c_double), pointer :: xs(:)
    complex, target :: z(3)
    character(4), target :: words(3)
    type(point), target :: points(3)
    integer :: k
    k = 3
    xs => points%x
    call ckpt_open(job, 'sections')
    call ckpt_protect(job, 'rows', a(1:2, :), stat, message)
    call expect_refusal(CKPT_EINVAL, 'region "rows" is not contiguous')
    call ckpt_protect(job, 'backwards', a(4:1:-1, 1), stat, message)
    call expect_refusal(CKPT_EINVAL, '"backwards" is not contiguous')
    call ckpt_protect(job, 'component', points%x, stat, message)
    call expect_refusal(CKPT_EINVAL, '"component" is not contiguous')
    call ckpt_protect(job, 'pointer', xs, stat, message)
    call expect_refusal(CKPT_EINVAL, '"pointer" is not contiguous')
    call ckpt_protect(job, 'part', z%im, stat, message)
    call expect_refusal(CKPT_EINVAL, '"part" is not contiguous')
    call ckpt_protect(job, 'substrings', words(:)(1:2), stat, message)
    call expect_refusal(CKPT_EINVAL, '"substrings" is not contiguous')
    call ckpt_protect(job, 'unallocated', unallocated, stat, message)
    call expect_refusal(CKPT_EINVAL, 'is not allocated')
    call ckpt_protect(job, 'elsewhere', a, CKPT_DOUBLE, c_loc(z), stat, message)
    call expect_refusal(CKPT_EINVAL, 'is not at the address')
    a = 1
    points = point(2, 3)
    call ckpt_protect(job, 'columns', a(:, 4:))
    call ckpt_protect(job, 'piece', a(1:2, k:k))
    call ckpt_protect(job, 'one', points(k:k)%x, stat, message)
    call expect_refusal(CKPT_EINVAL, '"one" is not contiguous')
    call ckpt_protect(job, 'one', points(k)%x)
    call save_and_close()
    call ckpt_open(job, 'sections')
    call ckpt_read(job, 'one', a(1, 1))
    call expect(nint(a(1, 1)) == 3, 'a component of one element')
    call ckpt_read(job, 'piece', a(:, 1), stat=stat, errmsg=message)
    call expect_refusal(CKPT_EMISMATCH, 'fills only part')
    call ckpt_close(job)
  end subroutine

  subroutine mismatches_are_refused()
    real, target :: wide(2, 3), tall(3, 2)
    real(c_double), target :: doubles(2, 3)
    wide = 1
    call ckpt_open(job, 'mismatch')
    call ckpt_fixed(job, 'rate', 2*0.25)
    call ckpt_protect(job, 'a', wide)
    call ckpt_update(job, 'a', doubles, stat, message)
    call expect_refusal(CKPT_EINVAL, 'another type')
    call ckpt_block(job, 'a', [4, 3], [0, 0], [2, 3], stat=stat, errmsg=message)
    call expect_refusal(CKPT_EINVAL, 'count from 1')
    call save_and_close()
    call ckpt_open(job, 'mismatch')
    call ckpt_fixed(job, 'rate', 0.5)
    call ckpt_protect(job, 'a', tall)
    call ckpt_resume(job, stat=stat, errmsg=message)
    call expect_refusal(CKPT_EMISMATCH, '3 x 2')
    call ckpt_close(job)
    call ckpt_wait(job, stat, message)
    call expect_refusal(CKPT_EINVAL, 'job')
  end subroutine

  subroutine allocatables_are_followed()
    integer(int64), allocatable :: extents(:)
    integer :: launch
    do launch = 1, 2
      call ckpt_open(job, 'growing')
      call ckpt_stored_shape(job, 'cells', extents)
      if (.not. allocated(extents)) extents = [0, 0]
      allocate (cells(extents(1), extents(2)))
      call ckpt_protect(job, 'cells', cells)
      call ckpt_protect_callbacks(job, 'queue', save_queue, load_queue)
      call ckpt_on_capture(job, follow_cells)
      call ckpt_resume(job)
      if (ckpt_restored(job, 'cells')) then
        call expect(all(shape(cells) == [2, 3]) .and. cells(2, 3) == 6, 'cells')
        call expect(all(queue == [7, 8]), 'queue')
      end if
      call expect(ckpt_stored_ranks(job) == launch - 1, 'stored ranks')
      cells = reshape([1, 2, 3, 4, 5, 6], [2, 3])
      queue = [7, 8]
      failing = 1
      call ckpt_save(job, launch, stat=stat, errmsg=message)
      call expect_refusal(CKPT_ECALLBACK, 'hook')
      failing = 0
      call ckpt_save(job, launch)
      call ckpt_close(job)
      deallocate (cells, queue)
    end do
  end subroutine

  subroutine derived_types_nest()
    type(segment), target :: segments(2), copies(2)
    type(point), target :: sample
    type(ckpt_type) :: point_type, segment_type
    type(ckpt_buffer) :: buffer
    call ckpt_type_struct(point_type, sample, [ckpt_field('x', segments(1)%tag)], stat, message)
    call expect_refusal(CKPT_EINVAL, '"x" does not lie in the sample')
    call ckpt_type_struct(point_type, sample, &
                          [ckpt_field('id', sample%id), ckpt_field('x', sample%x)])
    call ckpt_type_struct(segment_type, segments(1), [ckpt_field('tag', segments(1)%tag), &
                          ckpt_field('ends', segments(1)%ends, point_type)])
    call expect(ckpt_type_size(segment_type) == 27, 'size')
    call expect(8*ckpt_type_extent(segment_type) == storage_size(segments), 'extent')
    segments(2) = segment('abc', [point(1, 2), point(3, 4)])
    call ckpt_pack(buffer, segments, segment_type)
    call ckpt_unpack(buffer, copies, segment_type)
    call expect(copies(2)%tag == 'abc' .and. nint(copies(2)%ends(2)%x) == 4, 'segments')
    call ckpt_pack(buffer, sample, segment_type, stat, message)
    call expect_refusal(CKPT_EINVAL, 'smaller than its ckpt_type')
    call ckpt_print_pack_actions(point_type, 2)
    call ckpt_print_unpack_actions(point_type, 1, memory_offset=100, packed_offset=200)
    call ckpt_buffer_free(buffer)
    call ckpt_type_release(point_type)
    call ckpt_type_release(segment_type)
  end subroutine

  subroutine buffers_take_sections()
    integer :: a(3, 4), picked(4), i
    integer(int8), allocatable :: bytes(:)
    type(point) :: points(4)
    type(ckpt_type) :: types(4)
    type(ckpt_buffer) :: buffer, copy
    a = reshape([(i, i = 1, 12)], shape(a))
    call ckpt_type_vector(types(1), 4, 1, 3, CKPT_INT32)
    call ckpt_type_subarray(types(2), shape(a), [2, 2], [2, 3], CKPT_INT32)
    call ckpt_type_indexed(types(3), 12, [1, 3], [2, 4], CKPT_INT32)
    call ckpt_type_contiguous(types(4), 12, CKPT_INT32)
    do i = 1, 4
      call ckpt_pack(buffer, a, types(i))
      call ckpt_type_release(types(i))
    end do
    call ckpt_buffer_bytes(buffer, bytes)
    call ckpt_buffer_load(copy, bytes)
    call ckpt_unpack(copy, picked)
    call expect(all(picked == a(1, :)), 'vector')
    call ckpt_unpack(copy, picked(4:1:-1))
    call expect(all(picked == [12, 11, 9, 8]), 'subarray')
    call ckpt_unpack(copy, picked)
    call expect(all(picked == [2, 4, 5, 6]), 'indexed')
    call ckpt_unpack(copy, picked, stat, message)
    call expect_refusal(CKPT_EMISMATCH, '12')
    call ckpt_buffer_clear(buffer)
    points = [(point(i, -i), i = 1, 4)]
    call ckpt_pack(buffer, a(2, :))
    call ckpt_pack(buffer, points%x)
    call ckpt_pack(buffer, 'text')
    points = point()
    call ckpt_unpack(buffer, points%id)
    call ckpt_unpack(buffer, points%x)
    call expect(all(points%id == a(2, :)) .and. all(nint(points%x) == [-1, -2, -3, -4]), 'parts')
    call ckpt_buffer_rewind(buffer)
    call ckpt_unpack(buffer, picked)
    call ckpt_buffer_print(buffer)
    call ckpt_buffer_free(buffer)
    call ckpt_buffer_free(copy)
  end subroutine

  subroutine logs_are_flushed_and_cut()
    integer :: unit, bytes, launch
    do launch = 1, 2
      call ckpt_open(job, 'logging')
      call ckpt_protect_log(job, 'log', 'rows.txt')
      open (newunit=unit, file='rows.txt', position='append')
      call ckpt_resume(job, stat=stat, errmsg=message)
      call expect_refusal(CKPT_EORDER, 'open it after ckpt_resume')
      close (unit)
      call ckpt_resume(job)
      inquire (file='rows.txt', size=bytes)
      call expect(bytes == 6*(launch - 1), 'the length of the log')
      open (newunit=unit, file='rows.txt', position='append')
      write (unit, '(a)') 'saved'
      call ckpt_save(job, launch)
      write (unit, '(a)') 'lost'
      close (unit)
      call ckpt_close(job)
    end do
  end subroutine
end program
