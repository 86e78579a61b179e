"""The numbers in the paper's Table 4 (cosine), Table 5 (anova) and Tables 12 to 17 (glm).

They are shown beside ours, and enter no estimate.
"""

from importlib.resources import files

import pandas as pd


def published(name: str) -> pd.DataFrame:
    with (files(__name__) / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file)


def beside_published(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """The table with the paper's values added as `paper_...`, empty where it gives none."""
    theirs = published(name)
    keys = [column for column in theirs.columns if not column.startswith("paper_")]
    return table.astype(dict.fromkeys(keys, str)).merge(theirs, how="left", on=keys)
