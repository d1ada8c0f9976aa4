"""Write cooling.csv and lactate.csv beside this file. Both are imaginary."""

from pathlib import Path

import numpy as np
import pandas as pd

rng, here = np.random.default_rng(0), Path(__file__).parent

# Molten tin cools, undercools, springs back as it starts to freeze, and cools again once solid.
time = np.arange(0, 900, 3)
liquid = 25 + 275 * np.exp(-time / 500)
solid = 25 + 207 * np.exp(-np.maximum(time - 480, 0) / 420)
temperature = np.where(time < 190, liquid, solid) + rng.normal(0, 1.5, len(time))
cooling = pd.DataFrame({"time_s": time, "temperature_c": temperature.round(1)})
cooling.to_csv(here / "cooling.csv", index=False)

# Blood lactate rises slowly with effort until a threshold at 230 W, and quickly after it.
power = np.arange(100, 340, 4)
lactate = 0.8 + 0.003 * power + 0.04 * np.maximum(power - 230, 0) + rng.normal(0, 0.3, len(power))
exercise = pd.DataFrame({"power_w": power, "lactate_mmol_l": lactate.round(2)})
exercise.to_csv(here / "lactate.csv", index=False)
