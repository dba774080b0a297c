"""Run in the peers' environment: time_anonypy.py TABLE QUASI K WRITTEN.

Times anonypy's partition of the table, and has pycanon measure the file that naisho wrote. Prints JSON.
"""

import json
import sys
import time

import pandas as pd
from anonypy.mondrian import Mondrian
from pycanon import anonymity

source, quasi, k, written = sys.argv[1], sys.argv[2].split(","), int(sys.argv[3]), sys.argv[4]
table = pd.read_csv(source)
numeric = list(table[quasi].select_dtypes("number"))
table = table.astype({name: "category" for name in quasi if name not in numeric})
start = time.process_time()
classes = Mondrian(table, quasi).partition(k)
seconds = time.process_time() - start

sizes = [len(rows) for rows in classes]
assert min(sizes) >= k and sum(sizes) == len(table)
groups = table.groupby(pd.Series({row: at for at, rows in enumerate(classes) for row in rows}))
penalties = [
    (groups[name].transform("max") - groups[name].transform("min")) / (table[name].max() - table[name].min())
    if name in numeric
    else (groups[name].transform("nunique") - 1) / (table[name].nunique() - 1)
    for name in quasi
]
result = {
    "seconds": seconds,
    "squares": sum(size * size for size in sizes),
    "loss": float(pd.concat(penalties).mean()),
    "pycanon": int(anonymity.k_anonymity(pd.read_csv(written), quasi)),
}
print(json.dumps(result))
