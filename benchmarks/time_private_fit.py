"""Times one library's private logistic regression, with its defaults: time_private_fit.py LIBRARY ADULT"""

import json
import sys
import time
import warnings
from statistics import mean, median

from adult import adult

TRAINING, FITS = 40_700, 21

if sys.argv[1] == "naisho":
    from naisho.privacy import LogisticRegression

    declared = {"classes": [0, 1]}
else:
    from diffprivlib.models import LogisticRegression

    declared = {}
    warnings.simplefilter("ignore")

x, y = adult(sys.argv[2])
figures = {}
for epsilon in (0.1, 1.0):
    seconds, errors = [], []
    for _ in range(FITS):
        start = time.process_time()
        model = LogisticRegression(epsilon=epsilon, data_norm=1, **declared).fit(x[:TRAINING], y[:TRAINING])
        seconds.append(time.process_time() - start)
        errors.append(1 - model.score(x[TRAINING:], y[TRAINING:]))
    figures[epsilon] = median(seconds), mean(errors)
print(json.dumps(figures))
