/* HDF5 at its fastest for one array: a contiguous dataset with no filter. */
#include <hdf5.h>

#include "bench/save/rows.h"

static hid_t checked(hid_t result)
{
    if (result < 0)
        die("HDF5 failed");
    return result;
}

static hid_t type_of(const series *s)
{
    return series_type(s) == CKPT_DOUBLE ? H5T_NATIVE_DOUBLE : H5T_NATIVE_UINT8;
}

static void write_hdf5(const char *path, const series *s)
{
    hsize_t count = s->state->bytes / H5Tget_size(type_of(s));
    hid_t file = checked(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    hid_t space = checked(H5Screate_simple(1, &count, nullptr));
    hid_t set = checked(
        H5Dcreate2(file, "state", type_of(s), space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    checked(H5Dwrite(set, type_of(s), H5S_ALL, H5S_ALL, H5P_DEFAULT, s->state->data));
    checked(H5Dclose(set));
    checked(H5Sclose(space));
    checked(H5Fclose(file));
}

static void read_hdf5(const char *path, series *s)
{
    hid_t file = checked(H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
    hid_t set = checked(H5Dopen2(file, "state", H5P_DEFAULT));
    checked(H5Dread(set, type_of(s), H5S_ALL, H5S_ALL, H5P_DEFAULT, s->state->data));
    checked(H5Dclose(set));
    checked(H5Fclose(file));
}

const side hdf5_side = {"HDF5", write_hdf5, read_hdf5};
