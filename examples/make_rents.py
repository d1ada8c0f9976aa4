"""Write rents.csv: made-up flats, with text, gaps, an ID and an input that does not matter."""

from pathlib import Path

import numpy as np
import pandas as pd

rng, rows = np.random.default_rng(0), 600
districts = {"centre": 170, "harbour": 90, "north": 0, "south": -60}
area, built = rng.lognormal(4.1, 0.35, rows).round(), rng.integers(1900, 2025, rows)
station, floor = rng.gamma(2, 0.5, rows).round(2), rng.integers(0, 9, rows)
district, lift = rng.choice(list(districts), rows), rng.choice(["no", "yes"], rows)
rent = (
    45 * area**0.75
    + 0.035 * (built - 1965) ** 2
    + 260 * np.exp(-station / 0.6)
    + pd.Series(district).map(districts).to_numpy()
    + floor * np.where(lift == "yes", 14, -18)
    + rng.normal(0, 40, rows)
)
flats = {
    "flat": [f"F{number:03}" for number in range(rows)],
    "area": area.astype(int),
    "built": pd.Series(built, dtype="Int64").mask(rng.random(rows) < 0.04),
    "station_km": station,
    "district": district,
    "floor": floor,
    "lift": lift,
    "photos": rng.integers(1, 20, rows),
    "rent": rent.round().astype(int),
}
pd.DataFrame(flats).to_csv(Path(__file__).with_name("rents.csv"), index=False)
