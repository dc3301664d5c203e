"""A nest's schedules as a Gymnasium environment. The reward is the fall in log cost."""

import gymnasium
import numpy as np

import polyloop


class Scheduling(gymnasium.Env):
    def __init__(self, kernels, most_moves=128, most_steps=6):
        self.kernels, self.most_steps = kernels, most_steps
        self.action_space = gymnasium.spaces.Discrete(most_moves)  # The action 0 stops.
        width = len(kernels[0].program.nest().features())
        self.observation_space = gymnasium.spaces.Box(0, 1e9, (width,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        kernel = self.kernels[self.np_random.integers(len(self.kernels))]
        self.nest, self.sizes, self.steps = kernel.program.joined().nest(), kernel.sizes, 0
        return self._seen()

    def step(self, action):
        before, move = self.nest, self.moves[action] if action < len(self.moves) else ""
        self.nest, self.steps = before.apply(move), self.steps + 1
        reward = np.log(before.cost(sizes=self.sizes) / self.nest.cost(sizes=self.sizes))
        seen, info = self._seen()
        return seen, reward, not move, self.steps >= self.most_steps, info

    def _seen(self):
        self.moves = ["", *self.nest.moves()][: self.action_space.n]
        mask = (np.arange(self.action_space.n) < len(self.moves)).astype(np.int8)
        features = np.array(list(self.nest.features(sizes=self.sizes).values()))
        return features, {"action_mask": mask, "recipe": self.nest.recipe}


if __name__ == "__main__":
    env = Scheduling(polyloop.generate(20))
    _, info = env.reset(seed=0)
    _, reward, *_, info = env.step(env.action_space.sample(info["action_mask"]))
    print(f"{info['recipe'] or 'stop'}: {reward:+.2f}")
