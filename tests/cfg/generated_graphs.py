"""Random functions in SSA form whose result depends on every block that they run."""

import random
import re
import shutil
import subprocess

import networkx as nx
import pytest


def run_tool(name, *arguments, text):
    if shutil.which(name) is None:
        pytest.skip(f"{name} is not installed")
    done = subprocess.run([name, *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def random_graph(seed, reducible):
    """Successor lists, with repeated targets, self-loops and blocks that cannot be reached."""
    rng = random.Random(seed)
    size = rng.randint(3, 14)
    graph = {b: [] for b in range(size)}
    for b in range(size - 1):
        graph[b] = [b + 1] if rng.random() < 0.85 else [rng.randrange(b + 1, size)]
        graph[b] += [rng.randrange(b + 1, size) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
    above = dominators(graph)
    for b in range(1, size - 1):
        choices = [d for d in above.get(b, []) if d] if reducible else range(1, b + 1)
        if choices and rng.random() < 0.45:
            graph[b].append(rng.choice(choices))
            if rng.random() < 0.4:  # a latch that is not exiting
                graph[b] = graph[b][-1:]
        rng.shuffle(graph[b])
    return graph


def dominators(graph):
    """Each reachable block's dominators, itself first."""
    idom = nx.immediate_dominators(nx.DiGraph(graph), 0)
    chains = {b: [b] for b in [0, *idom]}
    for chain in chains.values():
        while chain[-1]:
            chain.append(idom[chain[-1]])
    return chains


def random_function(seed, reducible=True):
    """Each block hashes a phi and a dominating value, and branches on the hash."""
    graph, rng = random_graph(seed, reducible), random.Random(seed)
    above = dominators(graph)
    lines = [f"define i32 @f{seed}(i32 %x) {{"]
    for b, targets in graph.items():
        lines.append(f"b{b}:")
        sources = [s for s in graph for t in graph[s] if t == b]
        for phi in "pq":
            chosen = {s: rng.choice(above.get(s, [s])) if phi == "q" else s for s in sources}
            pairs = ", ".join(f"[ %h{chosen[s]}, %b{s} ]" for s in sources)
            lines.append(f"  %{phi}{b} = " + (f"phi i32 {pairs}" if sources else "add i32 %x, 1"))
        earlier = [f"%{v}{d}" for d in above.get(b, [b])[1:] for v in "hp"]
        lines += [
            f"  %m{b} = xor i32 %q{b}, {rng.choice(earlier or ['%x'])}",
            f"  %h{b} = call i32 @step(i32 %p{b}, i32 %m{b}, i32 {b})",
            f"  %k{b} = urem i32 %h{b}, {max(len(targets), 1)}",
        ]
        if not targets:
            lines.append(f"  ret i32 %h{b}")
        elif len(targets) == 1:
            lines.append(f"  br label %b{targets[0]}")
        elif len(targets) == 2:
            lines.append(f"  %c{b} = icmp eq i32 %k{b}, 0")
            lines.append(f"  br i1 %c{b}, label %b{targets[0]}, label %b{targets[1]}")
        else:
            table = " ".join(f"i32 {n}, label %b{t}" for n, t in enumerate(targets[1:]))
            lines.append(f"  switch i32 %k{b}, label %b{targets[0]} [ {table} ]")
    return "\n".join([*lines, "}", ""])


def random_module(seeds, reducible=True):
    functions = [random_function(seed, reducible) for seed in seeds]
    return "declare i32 @step(i32, i32, i32)\n" + "\n".join(functions)


DRIVER = """
#include <setjmp.h>
#include <stdio.h>
static jmp_buf out;
static unsigned trace, fuel;
unsigned step(unsigned a, unsigned b, unsigned block) {
  trace = (trace * 31 + a) * 2654435761u + b * 7 + block;
  if (!--fuel) longjmp(out, 1);
  return trace >> 7;
}
static void run(unsigned f(unsigned)) {
  for (volatile unsigned x = 0; x < 20; x++) {
    trace = 0, fuel = 200;
    if (!setjmp(out)) printf("%u ", f(x));
    printf("%u\\n", trace);
  }
}
"""


def traces(text, folder):
    """What every function computes on 20 inputs. Endless ones stop after 200 blocks."""
    calls = "".join(f"unsigned {f}(unsigned); run({f});" for f in re.findall(r"@(f\d+)\(", text))
    (folder / "main.c").write_text(f"{DRIVER}int main(void) {{ {calls} }}")
    program = str(folder / "main")
    run_tool("clang-22", "-w", folder / "main.c", "-x", "ir", "-", "-o", program, text=text)
    return subprocess.run([program], capture_output=True, text=True, check=True).stdout.split("\n")
