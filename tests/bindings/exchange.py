"""See exchange.f90. It also reads the snapshot through the store."""

import numpy as np

import ckpt

particle = np.dtype([("charge", "i1"), ("position", "f8", 2)], align=True)
step, author, grid, particles = np.int32(0), "nobody", np.zeros((2, 3)), np.zeros(2, particle)

job = ckpt.Job("exchange")
job.fixed(cells=np.int32(6))
job.protect(lambda: (step, author, grid, particles))
if job.resume():
    assert grid.tolist() == (10 * step + np.arange(6).reshape(2, 3)).tolist()
    assert particles[1]["charge"] == step == -particles[1]["position"][1]
    stored = ckpt.Store()["exchange"][-1]
    assert (stored.step, stored["cells"]) == (step, 6)
    assert stored["grid"][...].ravel("K").tolist() == grid.ravel().tolist()
    assert stored["grid"].shape == ((3, 2) if author == "fortran" else (2, 3))
    assert stored["particles"][-1]["position"].tolist() == [0, -step]
print(author, step)

step, author = step + np.int32(1), "python3"
grid = 10.0 * step + np.arange(6).reshape(2, 3)
particles[:] = (step, (0, -step))
job.save(step)
job.close()
