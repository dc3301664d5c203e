"""Generated IR, before and after random pipelines. `pytest -s` prints what was exercised."""

import random
import re
import subprocess
import sys
from collections import Counter
from contextlib import suppress

import pytest
from cfg.generated_graphs import run_tool
from llvm_ir.generated_features import DRIVER, FEATURES, random_module
from running import examples

import polyloop

STEPS = [
    "interchange({i},{j})",
    "tile({i},{j},4)",
    "unroll({j},3)",
    "unroll-and-jam({i},2)",
    "reverse({j})",
    "skew({j},{i})",
    "scalarize({j})",
]
KERNELS = 13
CHECKS = {
    r"= f\w+ [a-z ]*nnan[a-z ]* double (\S+), ([^\s,]+)": r"numbers(double \1, double \2)",
    r"= (add|sub|mul) [a-z ]*nsw i64 (\S+), ([^\s,]+)": r"exact_\1(i64 \2, i64 \3)",
    r"(?:load|store) .*, ptr (%\S+), align (\d+)": r"aligned(ptr \1, i64 \2)",
    r"getelementptr inbounds .*, ptr (%\S+),": r"inside(ptr \1)",
}


def pipeline(rng, program):
    """For each nest, some steps that it allows."""
    steps = []
    for nest in (nest for nest in program.nests() if nest.modelled and len(nest.loops) == 2):
        own = []
        for step in rng.sample(STEPS, len(STEPS)):
            with suppress(polyloop.Refused, polyloop.InputError):
                if len(own) < 1 + nest.line % 2:
                    text = step.format(i=nest.loops[0], j=nest.loops[1])
                    nest.optimize(",".join([*own, text])).code()
                    own.append(text)
        steps += own
    return ",".join([*steps, *rng.sample(["rotate", "unify-exits"], rng.randint(0, 2))])


def reporting(ir):
    """The module, testing its promises as it runs, and printing each kernel whose new code stores."""

    def function(found):
        mark = f"\\g<0>\n  call void @ran(i32 {found[1]})"
        return re.sub(r"(?m)^polyloop\..*:\n(?:  .*\n)*?  store double.*", mark, found[0])

    ir = re.sub(r"(?s)define void @k(\d+)\(.*?\n}", function, ir)
    for promise, check in CHECKS.items():
        ir = re.sub(f"(?m)^.*{promise}.*", f"  call void @{check}\n\\g<0>", ir)
    names = ["ran", "numbers", "aligned", "inside", "exact_add", "exact_sub", "exact_mul"]
    return ir + "".join(f"\ndeclare void @{name}()" for name in names)


def output(ir, level, driver):
    program = driver.with_name("program")
    run_tool("clang-22", level, "-w", driver, "-x", "ir", "-", "-o", program, "-lm", text=ir)
    done = subprocess.run([program], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.skipif(sys.platform != "linux", reason="aliases, ifuncs and errno are spelt for ELF")
def test_every_feature_is_rewritten_rightly_or_refused_by_name(tmp_path):
    driver, counts = tmp_path / "driver.o", Counter()
    run_tool("clang-22", "-O1", "-c", "-x", "c", "-", "-o", driver, text=DRIVER)
    for seed in range(examples(6)):
        ir, drawn = random_module(seed, KERNELS)
        program = polyloop.read("features.ll", source=ir)
        passes = pipeline(random.Random(seed), program)
        after = program.optimize(passes).code.decode()
        run_tool("opt-22", "-verify-noalias-scope-decl-dom", "-passes=verify", "-S", text=after)
        expected, plain = output(ir, "-O0", driver), output(reporting(after), "-O0", driver)
        assert plain.stdout == expected.stdout, (seed, passes)
        assert output(after, "-O2", driver).stdout == expected.stdout, (seed, passes)
        for number, names in enumerate(drawn):
            nest = program.nests(f"k{number}")[0]
            if refusal := FEATURES[names[0]].refusal:
                assert refusal in nest.reason
                counts[names[0]] += 1
                counts["(nests refused by name)"] += 1
            elif str(number) in plain.stderr.split():
                counts.update([*names, "(nests whose new code ran)"])
                counts.update(
                    f"(pass {p})" for p in re.findall(rf"([-\w]+)\([ij]{number}\b", passes)
                )
            else:
                counts["(nests whose new code did not run)"] += 1
    print(*(f"{count:6} {name}" for name, count in sorted(counts.items())), sep="\n")
    assert set(FEATURES) <= set(counts), set(FEATURES) - set(counts)
