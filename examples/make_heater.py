"""Write two recordings of an imaginary heater, whose power goes as the voltage squared."""

from pathlib import Path

import numpy as np

rng = np.random.default_rng(0)
for name, samples in (("heater.csv", 800), ("heater_test.csv", 400)):
    volts = np.repeat(rng.uniform(0, 10, samples), rng.integers(3, 25, samples))[:samples].round(1)
    element, air = np.zeros((2, samples))  # degrees above the room
    for t in range(4, samples):
        element[t] = 0.75 * element[t - 1] + 0.15 * volts[t - 4] ** 2
        air[t] = air[t - 1] + 0.2 * (element[t] - air[t - 1]) - 0.002 * air[t - 1] ** 2
    np.savetxt(
        Path(__file__).with_name(name),
        np.column_stack([np.arange(samples), volts, 20 + air + rng.normal(0, 0.3, samples)]),
        fmt=["%d", "%.1f", "%.2f"],
        delimiter=",",
        header="time_s,volts,temp_c",
        comments="",
    )
