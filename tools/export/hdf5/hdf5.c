/* HDF5: a dataset for each array, with the types that h5py would write. An array in Fortran order
 * has its axes reversed, as HDF5's own Fortran interface stores it, and the attribute order = "F".
 */
#include <hdf5.h>
#include <string.h>

#include "libckpt/data/type.h"
#include "reader/snapshot.h"
#include "tools/export/export.h"

/* A call that is given H5I_INVALID_HID fails in turn, so only the last of a chain is checked. */

static herr_t take_first(unsigned depth, const H5E_error2_t *error, void *)
{
    if (depth == 0)
        ckpt__set_error(0, "HDF5: %s", error->desc);
    return 0;
}

/* HDF5 calls this at each failure, in place of printing. The first of a chain is the cause. */
static herr_t keep_cause(hid_t stack, void *cause)
{
    H5Ewalk2(stack, H5E_WALK_UPWARD, take_first, nullptr);
    ckpt__failure_set(cause, CKPT_EIO, ckpt_error());
    return 0;
}

static hid_t sized(hid_t base, size_t width)
{
    hid_t type = H5Tcopy(base);
    H5Tset_size(type, width);
    return type;
}

static hid_t integer_type(bool is_signed, size_t width)
{
    hid_t types[2][4] = {{H5T_STD_U8LE, H5T_STD_U16LE, H5T_STD_U32LE, H5T_STD_U64LE},
                         {H5T_STD_I8LE, H5T_STD_I16LE, H5T_STD_I32LE, H5T_STD_I64LE}};
    return H5Tcopy(types[is_signed][__builtin_ctzl(width)]);
}

static hid_t short_float(size_t exponent_bits)
{
    enum { SIGN = 15 };
    hid_t type = H5Tcopy(H5T_IEEE_F32LE);
    H5Tset_fields(type, SIGN, SIGN - exponent_bits, exponent_bits, 0, SIGN - exponent_bits);
    H5Tset_size(type, 2);
    H5Tset_ebias(type, ((size_t)1 << (exponent_bits - 1)) - 1);
    return type;
}

static hid_t float_type(size_t width)
{
    return width == 2 ? short_float(5) : H5Tcopy(width == 4 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE);
}

static hid_t text_type(size_t length)
{
    hid_t type = sized(H5T_C_S1, length);
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    return type;
}

static hid_t bool_type(void)
{
    hid_t type = H5Tenum_create(H5T_STD_I8LE);
    H5Tenum_insert(type, "FALSE", &(int8_t){});
    H5Tenum_insert(type, "TRUE", &(int8_t){1});
    return type;
}

static void insert(hid_t compound, const char *name, size_t offset, hid_t member)
{
    H5Tinsert(compound, name, offset, member);
    H5Tclose(member);
}

static hid_t complex_type(size_t width)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, width);
    insert(type, "r", 0, float_type(width / 2));
    insert(type, "i", width / 2, float_type(width / 2));
    return type;
}

static hid_t type_of(ckpt__form form);

static hid_t struct_type(ckpt__form form)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, form.width);
    for (size_t i = 0; i < ckpt__type_members(form.element); i++) {
        ckpt__member member = ckpt__type_member(form.element, i);
        if (member.form.count && member.form.width) /* HDF5 has no type of size 0 */
            insert(type, member.name, member.offset, type_of(member.form));
    }
    return type;
}

static hid_t element_type(ckpt__form form)
{
    switch (form.kind) {
    case CKPT__CLASS_BOOL:
        return bool_type();
    case CKPT__CLASS_FLOAT:
        return float_type(form.width);
    case CKPT__CLASS_BFLOAT:
        return short_float(8);
    case CKPT__CLASS_COMPLEX:
        return complex_type(form.width);
    case CKPT__CLASS_STRUCT:
        return struct_type(form);
    default:
        return integer_type(form.kind == CKPT__CLASS_SIGNED, form.width);
    }
}

static hid_t type_of(ckpt__form form)
{
    if (form.kind == CKPT__CLASS_CHAR)
        return text_type(form.count);
    hid_t element = element_type(form);
    if (form.count == 1)
        return element;
    hid_t type = H5Tarray_create2(element, 1, &(hsize_t){form.count});
    H5Tclose(element);
    return type;
}

/* Closes the type. */
static void put_attribute(hid_t place, const char *name, hid_t type, const void *value)
{
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate2(place, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    H5Awrite(attribute, type, value);
    H5Aclose(attribute);
    H5Sclose(space);
    H5Tclose(type);
}

static void put_text_attribute(hid_t place, const char *name, const char *text)
{
    hid_t type = sized(H5T_C_S1, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    put_attribute(place, name, type, (const void *)&text);
}

typedef struct {
    ckpt__failure cause;
    hid_t file, links;
    hid_t dataset, type, space;
    size_t ndims;
    hsize_t extents[CKPT_AXES_MAX];
} writing;

static int status(const writing *self)
{
    return self->cause.code < 0 ? ckpt__fail(self->cause.code, "%s", self->cause.text) : CKPT_OK;
}

/* A batch is a box: whole in the fastest axes, then a part of one, then single indices. */
static int put_batch(void *context, const void *elements, size_t count, uint64_t position)
{
    writing *self = context;
    hsize_t start[CKPT_AXES_MAX], counts[CKPT_AXES_MAX];
    for (size_t i = self->ndims; i-- > 0; position /= self->extents[i]) {
        start[i] = position % self->extents[i];
        counts[i] = count < self->extents[i] ? count : self->extents[i];
        count /= counts[i];
    }
    hid_t memory = H5Screate_simple((int)self->ndims, counts, nullptr);
    if (self->ndims)
        H5Sselect_hyperslab(self->space, H5S_SELECT_SET, start, nullptr, counts, nullptr);
    H5Dwrite(self->dataset, self->type, memory, self->space, H5P_DEFAULT, elements);
    H5Sclose(memory);
    return status(self);
}

static int put_array(void *context, const array *source)
{
    writing *self = context;
    bool reversed = source->order == CKPT_ORDER_FORTRAN && source->ndims > 1,
         blank = !source->element_size;
    self->ndims = source->ndims;
    for (size_t i = 0; i < source->ndims; i++)
        self->extents[i] = source->shape[reversed ? source->ndims - 1 - i : i];
    self->type = type_of(ckpt__type_form(blank ? CKPT_BYTE : source->type));
    self->space =
        blank ? H5Screate(H5S_NULL) : H5Screate_simple((int)self->ndims, self->extents, nullptr);
    self->dataset = H5Dcreate2(self->file, source->key, self->type, self->space, self->links,
                               H5P_DEFAULT, H5P_DEFAULT);
    if (reversed)
        put_text_attribute(self->dataset, "order", "F");
    int rc = status(self);
    if (rc == CKPT_OK)
        rc = export_batches(source, put_batch, self);
    H5Dclose(self->dataset);
    H5Sclose(self->space);
    H5Tclose(self->type);
    return rc < 0 ? rc : status(self);
}

static void put_header(hid_t file, const ckpt_snapshot *snapshot)
{
    const store_info *info = store_reader_info(snapshot->reader);
    put_text_attribute(file, "snapshot", snapshot->title);
    put_text_attribute(file, "label", info->label);
    put_attribute(file, "step", integer_type(true, sizeof info->step), &info->step);
    put_attribute(file, "ranks", integer_type(false, sizeof info->ranks), &info->ranks);
    put_attribute(file, "time", float_type(sizeof info->time), &info->time);
}

int export_hdf5(exporting *export)
{
    writing self = {};
    H5dont_atexit(); /* its clean-up crashes on a file that could not be closed */
    H5Eset_auto2(H5E_DEFAULT, keep_cause, &self.cause);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false,
                        true); /* the draft is private, and Lustre may have no locks */
    self.file = H5Fcreate(export->out.draft, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    self.links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(self.links, 1);
    H5Pset_char_encoding(self.links, H5T_CSET_UTF8);
    put_header(self.file, export->snapshot);
    int rc = status(&self);
    if (rc == CKPT_OK)
        rc = export_arrays(export, put_array, &self);
    ckpt__failure first = {};
    ckpt__failure_set(&first, rc, ckpt_error());
    H5Pclose(self.links);
    H5Pclose(access);
    H5Fclose(self.file);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    return rc < 0 ? ckpt__fail(rc, "%s", first.text) : status(&self);
}
