/* The entry that transforms lines. Its Views' last axis is the line, and the others make a loop. */
#include "loops.h"

static int to_radices(PyObject *tuple, void *line_fft) {
    gw_line_fft *job = line_fft;
    int64_t radices[GW_MOST_LEVELS];
    job->levels = gw_read_integers(tuple, radices, GW_MOST_LEVELS);
    job->length = 1;
    for (int level = job->levels - 1; level >= 0; level--) {
        job->radix[level] = (int)radices[level];
        job->rest[level] = job->length;
        job->length *= job->radix[level];
        job->turns[level] = 1.0 / job->length;
    }
    return job->levels >= 0;
}

/* Leaves the view with the lines' first elements, and returns their length. */
static int take_last_axis(gw_view *view, int64_t *stride) {
    if (view->ndim == 0)
        return 0;
    view->ndim--;
    *stride = view->strides[view->ndim];
    return (int)view->shape[view->ndim];
}

static PyObject *transform_lines(PyObject *self, PyObject *args) {
    gw_device device;
    gw_view views[3];
    gw_line_fft job = {0};
    gw_loop loop;
    GW_PARSE("O&(O&O&O&O&)iid(O&ii)", gw_to_device, &device, gw_to_view, &views[0], gw_to_view,
             &views[1], gw_to_view, &views[2], gw_to_data, &job.chirp, &job.kind, &job.first_output,
             &job.scale, to_radices, &job, &job.together, &job.threads);
    job.is_single = gw_is_single(views[0].dtype);
    job.outputs = take_last_axis(&views[0], &job.out_stride);
    job.inputs = take_last_axis(&views[1], &job.data_stride);
    take_last_axis(&views[2], &job.spectrum_stride);
    if (!gw_loop_over(&loop, views, 3))
        return NULL;
    RUN_IN_SLABS_OF(CPU_SLAB / job.length, transform_lines(device.index, &loop, &job));
    Py_RETURN_NONE;
}

PyMethodDef gw_line_fft_methods[] = {GW_METHOD(transform_lines), {0}};
