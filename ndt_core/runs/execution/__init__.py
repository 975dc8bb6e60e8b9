"""Gets runs computed: the queue, its workers, the command line's own worker, and Dask."""
