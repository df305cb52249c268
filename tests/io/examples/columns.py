import numpy as np
import pandas as pd

from tests.io.examples.clean import CLEAN_FRAME, ROW_COUNT, SQUARES, build_csv


def write_stored_types(path):
    periods = pd.PeriodIndex.from_ordinals(SQUARES, freq="M")
    frame = CLEAN_FRAME.assign(kind=pd.Categorical(SQUARES % 3), sampled=periods)
    frame.set_axis(pd.Index(SQUARES / 7, name="depth")).to_parquet(path)


EXAMPLES = [
    write_stored_types,
    build_csv(hhid=SQUARES + 1001, period=202_201 + np.arange(ROW_COUNT), logged_time=SQUARES + 1_700_000_000),
    build_csv(coord_x=SQUARES, coord_y=SQUARES * 2, month=SQUARES % 12 + 1, day=SQUARES % 28 + 1),
    build_csv(batch=[1, 2, 3] * 4, time=np.arange(ROW_COUNT) / 2, live_time=60 + SQUARES / 100),
    build_csv(**{" ": np.nan, "statistic": [1.5, 2.5, *[np.nan] * (ROW_COUNT - 2)]}).replace(", ,", ",,"),
    build_csv(n=range(1, ROW_COUNT + 1), subject_id=SQUARES, replicate=[1, 2] * 6),
    build_csv(date=45_000 + SQUARES, sampled=20_240_101 + SQUARES % 20),
    build_csv(Fe=SQUARES, Fe_error=SQUARES / 10, pH_mean=SQUARES + 1, pH_SD=SQUARES / 7),
    build_csv(latitude=SQUARES / 10, longitude=SQUARES / 5, average=CLEAN_FRAME.mean(axis=1), dilution=SQUARES),
    build_csv(wavelength=SQUARES + 400, **{"wavelength 2": SQUARES + 400}),
    build_csv(**{str(wavelength): SQUARES + wavelength for wavelength in range(900, 930)}),
    pd.DataFrame({"analyte": ["Fe", "Zn"] * 6, "result": SQUARES}).to_csv(index=False),
]
