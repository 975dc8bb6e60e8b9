"""One reader for each file format. Each gives a grid of cells that have no types yet."""
