"""Write assay.csv, load_cell.csv and thermistor.csv beside this file."""

from pathlib import Path

import numpy as np
import pandas as pd


def assay() -> pd.DataFrame:
    """Return three injections of each standard, with 3% noise, saturation and one short fill."""
    amount = np.repeat([0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000], 3)
    truth = 25 + 900 * amount / (1 + amount / 4000) ** 0.45
    area = truth * np.exp(0.03 * np.random.default_rng(0).normal(size=len(amount)))
    area[16] *= 0.4
    return pd.DataFrame({"ng_per_ml": amount, "peak_area": area.round(1)})


def load_cell() -> pd.DataFrame:
    """Return four readings at each load, from a cell with some slack and an end stop."""
    load = np.repeat(np.arange(2, 51, 2), 4)
    truth = 20 * np.tanh((load - 4 * (1 - np.exp(-load / 5))) / 22)
    sigma = (0.02 + 0.002 * truth).round(3)
    signal = truth + sigma * np.random.default_rng(0).normal(size=len(load))
    return pd.DataFrame({"load_kg": load, "signal_mV": signal.round(3), "sigma_mV": sigma})


def thermistor() -> pd.DataFrame:
    """Return the temperature at each code of a 10-bit converter, for a β of 3,950 K."""
    code = np.arange(48, 976)
    kelvin = 1 / (1 / 298.15 + np.log(code / (1023 - code)) / 3950)
    return pd.DataFrame({"code": code, "celsius": (kelvin - 273.15).round(5)})


if __name__ == "__main__":
    for make in (assay, load_cell, thermistor):
        make().to_csv(Path(__file__).with_name(f"{make.__name__}.csv"), index=False)
