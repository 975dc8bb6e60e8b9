"""Trains many small networks at once, on the same batches of rows.

There are two engines, which do the same arithmetic. Read the files in this order:

- `network.py`: a network, its training rows and its schedule, as plain data.
- `trainer.py`: the epochs and early stopping, which both engines share.
- `torch_engine.py`: the engine that uses autograd. It is the definition that the other is tested against.
- `lane_engine.py`: the fast engine, which drives the *lane kernel*.

The lane kernel is hand-written backpropagation, compiled by numba. From the top down:

- `packing.py`: lays the networks and the rows out in flat arrays.
- `kernel.py`: the loops over blocks of rows, networks and batches.
- `propagation.py`: the forward and the backward pass of one network over 32 rows.
- `elementwise.py` and `products.py`: activations, losses and Adam; and matrix products.
- `lanes.py` and `tiles.py`: what a lane is, and the vector instructions that all of the above come down to.
"""
