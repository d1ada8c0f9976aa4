"""Write admissions.csv and growth.csv beside this file. Both are imaginary."""

from pathlib import Path

import numpy as np
import pandas as pd

rng, here = np.random.default_rng(0), Path(__file__).parent

# Admissions rise by 6% a year until 2016 and then fall by 8%. Winter and bad air add to them.
year = 2010 + (np.arange(156) + 0.5) / 12
population = np.linspace(410_000, 455_000, len(year)).round(-2).astype(int)
pollution = 30 - 0.6 * (year - 2010) + rng.normal(0, 5, len(year))
trend = 4e-4 * np.where(year < 2016, 1.06, 0.92) ** (year - 2016)
others = 0.15 * np.cos(2 * np.pi * year) + 0.01 * (pollution - 26) + rng.normal(0, 0.05, len(year))
columns = {"year": year.round(3), "admissions": rng.poisson(population * trend * np.exp(others))}
columns |= {"population": population, "pollution": pollution.round(1)}
pd.DataFrame(columns).to_csv(here / "admissions.csv", index=False)

# Infants gain weight quickly and then slowly, and the heavy ones stray furthest from the median.
age = np.sort(rng.uniform(0, 36, 1200))
weight = (3.4 + 4.8 * -np.expm1(-age / 4) + 0.17 * age) * np.exp(rng.normal(0, 0.11, len(age)))
growth = pd.DataFrame({"age_months": age.round(1), "weight_kg": weight.round(2)})
growth.to_csv(here / "growth.csv", index=False)
