"""Sample schedules, time them, fit a model, and optimize with it: python learn.py [COUNT]"""

import sys

import numpy as np

import polyloop.study

kernels = polyloop.study.init("work").parent / "kernels"
nest, sizes = polyloop.read(kernels / "matmul.c").nest(), {"n": 150, "m": 170, "p": 160}
drawn = nest.sample(int(sys.argv[1]) if sys.argv[1:] else 60, seed=1)
times = np.log([schedule.measure(sizes=sizes).seconds for schedule in drawn])
rows = np.array([list(schedule.features(sizes=sizes).values()) for schedule in drawn])
centre, spread = rows.mean(0), rows.std(0) + 0.1
x = (rows - centre) / spread
weights = np.linalg.solve(x.T @ x + 3 * np.eye(x.shape[1]), x.T @ (times - times.mean()))


def fitted(scheduled):
    return np.exp((list(scheduled.features.values()) - centre) / spread @ weights)


best = nest.optimize(model=fitted, strategy="beam", sizes=sizes)
print(f"{best.measure(sizes=sizes).speedup:.1f} times as fast: {best.recipe}")
