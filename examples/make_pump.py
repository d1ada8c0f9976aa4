"""Write pump.csv: the efficiency of an imaginary pump. Ambient temperature has no effect."""

from pathlib import Path

import numpy as np

rng = np.random.default_rng(0)
flow, speed, ambient = rng.uniform([20, 1200, 5], [120, 3000, 35], (400, 3)).T
viscosity = rng.lognormal(3, 0.6, 400)
load = flow / (speed / 30)  # 1 at the best efficiency point
efficiency = 82 * load * np.exp((1 - load**2) / 2) / (1 + viscosity / 250) + rng.normal(0, 1, 400)

np.savetxt(
    Path(__file__).with_name("pump.csv"),
    np.column_stack([flow, speed, viscosity, ambient, efficiency]),
    fmt=["%.1f", "%.0f", "%.1f", "%.1f", "%.1f"],
    delimiter=",",
    header="flow_m3h,speed_rpm,viscosity_cst,ambient_c,efficiency_pct",
    comments="",
)
