// No result is typed here: `v` holds them all, and `python -m paper` computes it.
#import "style.typ": *
#let v = json(bytes(sys.inputs.values))
#let (setup, regret, exact, misses, speed) = (v.setup, v.regret, v.exact, v.misses, v.speed)

#show: article.with[polyloop: exact dependences and cost models\ for loop transformations]

#pad(x: 1.1cm, y: 0.4em)[
  *Abstract.* A compiler that leaves a loop nest in a slow order may have failed to prove the better
  order legal, or failed to see that it is better. polyloop is a framework that separates the two:
  it models nests from C and LLVM IR as integer sets, checks every transformation against exact
  dependences, and takes cost models as plain Python functions. We time every legal order of
  #setup.kernels kernels. On the #setup.test held out from tuning, the orders that a model of
  LLVM~22’s interchange chooses take #regret.llvm.mean times as long as the best ones. The same
  rules with exact dependences and a cache line size reach #regret.exact.mean, and an analytical
  locality model #regret.locality.mean#by-sign(regret.over-exact, [],
    [, a difference that these kernels cannot resolve], [, which is worse]).
  We prove that interchange driven by a cost settles in one run, and give nests that LLVM 15, 16
  and 22 swap back and forth when their pass is repeated. On our kernels, many of which start
  in a poor order, code from the default pipeline runs #speed.polly.mean times as fast as Polly's,
  and loses to it on #count(speed.polly.losses.len()) of #speed.kernels.
]

= Introduction

Loop interchange is among the simplest of loop transformations, and a production pass for it still
has three parts that can each go wrong. A dependence analysis says which swaps are allowed. A set of
heuristics says which are wanted. A driver applies them in some sequence. Inside a compiler the
parts are hard to study apart: a better heuristic shows no gain if the analysis refuses its swaps,
and heuristics that are each sensible can undo one another.

polyloop makes each part replaceable. Legality is one exact check. A heuristic is a function that
sees a loop order and returns a cost, or sees a pair of loops and returns a verdict. The ground
truth is the measured time of every legal order. LLVM's interchange is rebuilt within this frame,
closely enough to be checked against the real pass, so that one part of it can be exchanged at a
time.

The techniques underneath are established ones. Polly~@polly also derives a mathematical model of
each kernel, transforms it and regenerates code, within LLVM's pipeline. LLVM's own cache
cost~@cachecost sorts references into groups that share reuse, and estimates the lines that each
loop would touch. What this paper adds is measurement: of what exact dependences buy (@exact), of
what a more detailed locality model buys beyond that (@locality and @ablations), of when a repeated
pass settles (@convergence), and of the resulting code (@unrolling and @speed).

= The model <model>

*Nests.* C and LLVM IR are read into one loop tree, which is lifted to a _nest_: a set of statements
over integer parameters such as array sizes. A statement $S$ has a domain $D_S$, the set of
iteration vectors for which it runs, and read and write relations from $D_S$ to array cells. A
schedule $theta$ maps each instance to a vector, and instances run in the lexicographic order $prec$
of those vectors. Sets and relations are those of the integer set library, isl. Nests are
immutable, and a transformation returns a new one, so passes compose in any order.

*Dependences and legality.* Let $R$ and $W$ be the unions of the read and write relations, and
$theta_0$ the source's schedule. The dependences are the pairs of instances that touch one cell, at
least one of them by writing:
$ Delta = {(x, y) in (W^(-1) compose W) union (R^(-1) compose W) union (W^(-1) compose R) :
  theta_0 (x) prec theta_0 (y)}. $
A schedule $theta$ is legal if $theta(x) prec theta(y)$ for every $(x, y) in Delta$. For affine
code this is decided exactly, for all values of the parameters at once. No transformation has a test
of its own. The verdict is _legal_, _illegal_ with a witness (two iterations and the cell that they
share), or _unknown_ with a reason, and only the first permits a rewrite. Direction vectors are
derived from $Delta$ for heuristics to read, and play no part in legality. Two checked steps may
remove dependences first: giving each iteration its own copy of a scalar, and reordering an integer
reduction. Floating-point operations keep their order unless the user allows otherwise.

*What cannot be proved.* A subscript or condition that depends on data gives a may-access, which
is safe but no longer exact. That pointers, or the rows behind a table of pointers, do not overlap, that a subscript stays in its row, or
that a counter does not wrap is an _assumption_ of the nest. All assumptions become one run-time
guard, with the original nest as its other branch.

*Costs and rules.* A _cost_ maps a loop order to a number, and its driver takes the cheapest legal
order, if the gain passes a threshold. A _rule_ answers swap, keep or undecided for two adjacent
loops. Rules form chains in which the first to decide wins, under LLVM's driver, which tries pairs
from the innermost outwards in a bounded number of rounds. Whatever a model says, the exact check
runs before code is emitted.

= Method <method>

*Kernels.* The #setup.kernels C kernels were written for this project: #setup.sorts.ordinary
ordinary nests, #setup.sorts.imperfect imperfect, #setup.sorts.triangular triangular, and
#setup.sorts.special special ones, with features such as very short loops or power-of-two strides.
Each has a small size that mostly stays in the second-level cache and a large size that does not.
The locality model's constants were tuned on #setup.train of them. The other #setup.test are the
_test kernels_.

*Ground truth.* All #setup.orders legal orders of the kernels' deepest nests were
generated, compared with their source on
generated inputs under the address and undefined-behaviour sanitizers, and timed at both sizes. The
compilers are gcc~#setup.versions.gcc and clang~#setup.versions.clang, as in
#raw(setup.commands.gcc), so that their own interchange is off. A _case_ is a kernel, a size and a
compiler. Its variants take turns in shuffled rounds, and each time is the #setup.samples. The
machine is one core of a shared host (#setup.cpu\; #setup.machine).

*Statistics.* A model's _regret_ is the time of the order that it chooses over that of the fastest
order. We give geometric means, over both compilers unless one is named, and in brackets 95%
bootstrap intervals that resample whole kernels. The source's executable is timed twice in every
case, and the two differ by #setup.noise at the median and #setup.high-noise at the ninth decile. A
paired ratio is _inconclusive_ if its interval holds 1, or if this control's interval reaches as
far.

*The LLVM models.* We rebuilt the interchange pass of LLVM 15, 16 and 22: its dependence matrix,
its legality rule, and its three heuristics, which judge by cache cost, by the order of subscripts,
and by whether a loop can be vectorized. On generated nests, the models match the real `opt` on
#v.agreement.plain of a plain family and #v.agreement.varied of a varied one (@agreement). LLVM's
cache line size on x86-64 is 0 unless a flag sets it, so we use both that and the machine's.

#figure(
  ruled(
    ([Model], [Line size], [Agree, plain], [Agree, varied], [`opt` moves], [`opt` never settles]),
    v.agreement.table,
  ),
  caption: [The models against the real `opt`. A nest agrees if its order is the same after every
    run, until one repeats. Plain nests are perfect, with constant bounds. Varied ones add imperfect
    and triangular loops, a run-time bound and coupled subscripts. The last two columns count plain
    nests.],
) <agreement>

= What exact dependences buy <exact>

LLVM summarises each dependence as a row of directions, found subscript by subscript. A loop in none
of those subscripts, like `k` for `C` in `C[i][j] += A[i][k] * B[k][j]`, gets a special mark. LLVM
15 and 16 take that mark as harmless, which is unsound. LLVM 22 takes it as any direction, which is
sound but refuses to reorder matrix multiplication. LLVM also gives up where it cannot prove that a
subscript stays in its row, which is hard when bounds are known only at run time, as in our kernels.
And it refuses loops that are not tightly nested or have triangular bounds.

The model of LLVM 22 makes #exact.improved kernels faster than their source by more than the noise.
On the test kernels its regret is #regret.llvm.full, where leaving the source alone has
#regret.source.full (@regret). The real compilers, with their own interchange turned on, reach
#regret.builtin.full.

To isolate the analysis, we keep LLVM 22’s rules, driver and a realistic line size, and exchange
only what decides legality: polyloop's check replaces LLVM's rule and its limits on a nest's shape,
and the heuristics read exact direction vectors. Over all kernels this changes #exact.changed
choices, and regret #given(exact.gain.sign > 0)[falls] from #exact.own.full to #exact.exact.full, a
paired ratio of #exact.gain.full. Merely letting LLVM's own analysis assume that subscripts stay in
their rows gives a regret of #exact.unchecked.full. With exact dependences in place, returning the
line size to 0 multiplies time by #exact.line-gain.full#by-sign(exact.line-gain, [], [, which is
inconclusive], []). #given(float(exact.gain.mean) > float(exact.exact.mean))[On these kernels, then,
LLVM 22 loses more to what it cannot prove or handle than to its heuristics.]

#figure(
  ruled(
    (
      [], across(3)[#setup.test test kernels], across(2)[all #setup.kernels kernels],
      [Order chosen by], [gcc], [clang], [Worst], [Both compilers], [Worst],
    ),
    regret.table,
  ),
  caption: [Regret against measured time; 1 is the fastest legal order. "Exact" rows have exact
    dependences and the machine's line size. No model is allowed an illegal swap. "Smallest stride"
    is a control that puts innermost the
    loop whose step moves the fewest bytes.],
) <regret>

= The locality model <locality>

== Predicted misses

The model predicts misses from domains and accesses, without running the code. Call one iteration of
the outer $d$ loops a _window_, and let $L_d$ be the number of distinct lines that a reference
touches in a window, summed over all windows. $L_0$ counts its compulsory misses, and $L_d -
L_(d-1)$ the reuses that loop $d$ carries. Such a reuse hits if the lines that one iteration of that
loop puts in its cache set do not outnumber the ways. With $h_d$ the share of reuses for which that
holds, the misses are $ M = L_0 + sum_d (1 - h_d) (L_d - L_(d-1)). $ Windows are sampled by the
midpoint rule, which covers triangles, skews and tiles. The sets that a stride reaches follow from
the three-gap theorem, which captures the conflicts of power-of-two rows. A footprint depends on
which loops are outside it and not on their order, so a nest of depth $n$ needs $2^n$ footprints for
its $n!$ orders.

We compare with a trace-driven simulator of set-associative LRU caches, on #misses.cases orders and
sizes of the test kernels (@misses). The median error in the first level is #misses.median. The
worst in any level is #misses.worst, on #raw(misses.worst-kernel).
#if misses.last-level-is-flat [The last level is no real test: its misses hardly depend on the order
at these sizes.]

#figure(
  grid(
    columns: 2, column-gutter: 0.8em, align: horizon,
    plot(misses.figure), ruled(misses.header, misses.table),
  ),
  kind: image,
  caption: [Predicted against simulated misses, for every legal order of the test kernels at both
    sizes. The table gives the error relative to the simulator.],
) <misses>

== From misses to time

The cost of an order is a sum of cycles: for issuing the innermost loop's instructions, in vectors
where dependences and strides allow; for waiting on recurrences; for entering short loops; and for
cache and TLB misses, of which streaming ones partly overlap with computing. It aims at time and not
at misses. Scored by simulated first-level misses, its choices have a regret of #misses.regret.full,
and of #misses.worst-regret at worst.

Against measured time, its regret is #regret.locality.full on the test kernels and
#regret.locality-train.full on the training kernels (@regret, @profiles). On the test kernels,
LLVM~22’s orders take #regret.over-llvm.full times as long. The harder rival is LLVM~22 with exact
dependences, whose orders take #regret.over-exact.full times as long: #by-sign(
  regret.over-exact,
  [the locality model is ahead],
  [*the held-out kernels do not show that the locality model is any better*],
  [*the locality model is behind*],
). Over all kernels that ratio is #regret.over-exact-all.full, but those include the ones it was
tuned on. Against the smallest-stride control, the held-out ratio is
#regret.over-stride.full#by-sign(regret.over-stride, [], [, which is inconclusive], []).

#figure(
  plot(regret.figure),
  caption: [The share of cases within a given regret, on the test kernels. Higher is better.],
) <profiles>

*Where it loses.* In #regret.slower-than-source cases the model's order is slower than the source by
more than the noise, by a factor of up to #regret.most-slowed. @losses lists its worst kernels, and
#regret.losses-held-out are test kernels. It makes one prediction for all compilers, though
they vectorize and unroll the same order differently. It is also the slower model to ask: the median
decision takes #v.latency.locality ms, against #v.latency.llvm ms for our model of LLVM's rules.

#figure(
  ruled(
    ([Kernel], [Split], [Size], [Compiler], [Chosen], [Fastest], [Regret]),
    regret.losses.map(((kernel, ..rest)) => (raw(kernel), ..rest)),
    labels: 6,
  ),
  caption: [The locality model's worst kernels, each with its worst case. Loops are outermost
  first.],
) <losses>

= Convergence <convergence>

A pass that is run again should leave its own result alone. If it does not, the final code depends
on how often it ran. If it returns to an order that it left, its own decisions contradict each
other.

== A cost settles in one run

*Theorem.* _If a cost depends only on a loop's statements and their present schedule, then a second
run of the interchange pass changes nothing._

_Proof._ Let $Phi$ be the sum of the costs of a nest's outermost loops. By assumption, $Phi$ does
not depend on the order that the nest came from. The driver moves only if $Phi$ falls, and there are
finitely many schedules, so it stops. It stops only when it has tried every order of the loops
around each innermost loop of the final nest, and found no legal one that gains a fixed share of
that body's cost. A second run tries the same orders, with the same costs and thresholds, and so
finds no move. Emitted code may be read back as several nests, but it is cut between outermost
loops, which changes no term of $Phi$. #h(1fr) $square$

The theorem is about interchange alone. It does not say that all starting orders end alike, since
an order within the threshold of the best stays as it is. To test the implementation, we ran the
locality model from all #v.settling.starts legal starting orders of #v.settling.nests generated
nests. The first run moves #v.settling.moving of those starts, and #count(v.settling.unsettled) of
the nests needed a second. We also took #v.settling.read-back starts through emitted
C and back between the runs, and #count(v.settling.moved-again) moved again.

== Cycles in LLVM 15, 16 and 22

A chain of rules has no such potential, and LLVM's can cycle. *The cycles appear only when the pass
is repeated.* One run has a bounded number of rounds and always ends, so no compilation hangs. But
the next run undoes its swap, and the one after that makes it again.

A search that generates nests and shrinks the first one to cycle succeeded in #v.cycles.found
attempts, over the three versions, two line sizes and different seeds, in #v.cycles.seconds s each.
The real `opt` confirms #v.cycles.confirmed cycles, and @cycles shows one for each version.
Nor does it take a search to meet them: of #v.agreement.nests plain generated nests, at the default
line size, the real pass never settles on #v.agreement.endless.at("15") in LLVM~15,
#v.agreement.endless.at("16") in LLVM~16 and #v.agreement.endless.at("22") in LLVM~22.

#figure(
  grid(
    columns: 3, column-gutter: 1.6em, row-gutter: 0.7em, align: left,
    ..v.cycles.nests.keys().map(version => strong[LLVM #version]),
    ..v.cycles.nests.values().map(nest => raw(nest, block: true)),
  ),
  kind: image,
  caption: [Nests that the real `opt` interchanges on every run, as the search shrank them.],
) <cycles>

In LLVM 15 the vectorization rule may swap against the cache cost, which then swaps back. From
LLVM~16 on the first rule to decide wins, but the subscript-order rule never says no: where cache
costs tie, it lets the vectorization rule make a swap that it then takes back.
#given(v.settling.exact.sum() > v.settling.own.sum())[A better analysis makes this worse], as it
allows more swaps. Of #v.settling.studied kernels and generated nests, one of them added because it
cycles, the three models cycle from some starting order on #listed(v.settling.own) respectively, and
with exact dependences on #listed(v.settling.exact). The locality model cycles on
#count(v.settling.locality).

== Making LLVM 22 settle

LLVM 22 has three independent causes of cycles, and our variant `llvm-22-stable` makes one edit for
each. The subscript-order rule becomes _two-sided_: it compares both orders, and can say no. The
cache cost gives a subscript such as `i + j` to whichever loop is now inside; with _fixed owners_,
it belongs to the loop being costed. The cache cost also merges references that are near along
the loop now inside; with _fixed groups_, distance alone merges none.

After these edits, neither a loop's cache cost nor whether it can be vectorized depends on the
order. Count the pairs of loops with the cheaper one outside, the address computations that are out
of order, and the pairs in which only the outer loop can be vectorized. A swap by one of the three
rules lowers its own count and keeps the earlier ones, so the triple falls lexicographically and no
cycle is left. On #v.repairs.nests generated nests, the variant cycles on
#count(v.repairs.endless), and at the default line size it alters #v.repairs.altered decisions
(@repairs). The edits were made to the model, and not to LLVM itself.

#figure(
  ruled(
    (
      [], ..v.repairs.line-sizes.map(size => across(3)[line size #size]),
      [Change], ..([Cycles], [Decisions], [Orders]) * v.repairs.line-sizes.len(),
    ),
    v.repairs.table,
  ),
  caption: [Changes to LLVM 22’s chain: the nests that still cycle, the decisions altered, and the
    orders altered after one run. `instorder` is the subscript-order rule.],
) <repairs>

= Exits and unrolling <unrolling>

A nest's instances are not defined until its exits are, so polyloop unifies exits as it lifts. It
takes each loop to run for ever, and cuts every set inside off at the first affine exit. The loop's
own test is just one of those, so `for`, `while` and rotated loops need no separate treatment, and
an affine `break` is no obstacle to interchange (@exit). An exit that depends on data becomes a
write to a selector, which all later instances read. The ordinary legality check then guards it, and
the emitted code leaves through one hub that branches on the selector. Such an exit usually forbids
reordering the loops that it leaves, though nests inside them can still be transformed.

#figure(
  grid(
    columns: 2, column-gutter: 2.5em, align: left + horizon,
    raw(v.listings.source, block: true), raw(v.listings.swapped, block: true),
  ),
  kind: image,
  caption: [A nest with an early exit, and polyloop's schedule and domain for it after
  interchange.],
) <exit>

Unrolling by $F$ is a schedule too. The loop is cut into strips of $F$ iterations, the full strips
are emitted without tests, and the other iterations keep the original loop, as an epilogue or a
prologue. A loop that only data ends keeps its test in each copy. The default model takes the
largest power of two that fits a budget of code size.

@unroll times each factor on #v.unroll.kernels kernels, with the compiler's own unrolling off
(#raw(v.unroll.command)). Speed-ups range from #v.unroll.range. The model's factor gives
#v.unroll.chosen.full#by-sign(v.unroll.chosen, [], [, which is inconclusive], [, a loss]), and the
best variant of each kernel, picked with hindsight, #v.unroll.best.mean. The model predicts no
time, and its factor is slower than the source #lost(v.unroll.chosen), with the ratio of times in
brackets. A prologue takes
#v.unroll.prologue.full times as long as an epilogue#by-sign(v.unroll.prologue, [],
  [, so neither is shown to be better], []). Exits are tested for correctness, and were not timed.

#figure(
  plot(v.unroll.figure),
  caption: [Speed-up from unrolling the innermost loop, with the remainder last or first.],
) <unroll>

= Speed against Polly <speed>

The default pipeline goes beyond interchange. For each costly statement it tries several innermost
loops, packs operands that are reused with a bad stride, skews to break recurrences, unrolls and
jams outer loops, and tiles. The locality model scores the candidates and nothing is run. A
candidate that adds code must beat the best plain order by a margin. Where none does, the search may
start again from the schedule of isl's own scheduler.

@speedups shows the #speed.kernels test kernels at their large size, on one thread.
#if speed.untimed > 0 [On #speed.untimed of them a variant has no time, and is left out of its
mean.]
polyloop's output runs #speed.clang.full times as fast as the source under clang, and
#speed.gcc.full times under gcc. Polly runs as
#align(center, raw(speed.command))
and polyloop's code, compiled by the same clang, is #speed.polly.full times as fast as
Polly's#by-sign(speed.polly, [], [, which is inconclusive], [, so Polly is ahead]). Polly's own
speed-up over clang is #speed.polly-alone.full, and it slows #count(speed.polly-slows) of the
kernels
down. Against the faster of Polly and plain clang for each kernel, polyloop's speed-up is
#speed.better-rival.full. These ratios include the gain from interchange.

#figure(
  plot(speed.figure),
  caption: [Speed-up of each test kernel over its source, built by the same compiler.],
) <speedups>

*Where it loses.* By more than the noise, and with the ratio of times in brackets, polyloop's code
is slower than Polly's #lost(speed.polly). It is slower than the untouched source #lost(speed.clang)
under clang, and #lost(speed.gcc) under gcc. Counting those within the noise, its least speed-up
over a source is #speed.least. On a large matrix product it reaches #given(v.blas.slower)[only]
#v.blas.share of OpenBLAS's speed, on one thread each. The pipeline does not fuse separate outermost
loops.

polyloop is also too slow to run inside a compiler. On a matrix product of side #v.latency.sizes,
the whole process takes #v.latency.deps s for the dependences and #v.latency.opt s to optimise.
Ranking all orders takes #v.latency.ranking ms at depth #v.latency.depth, and
#v.latency.deepest-ranking s at depth #v.latency.deepest.

= Ablations <ablations>

#let (locality, llvm) = (v.ablations.locality, v.ablations.llvm)
#let changes(names) = if names == () [no change] else { listed(names.map(name => ["#name"])) }

@ablated changes one thing at a time in two models, and charges each variant with the times already
measured. For the locality model it drops each term, uses the cost as a pairwise rule under LLVM's
driver, and describes the wrong machine. Over all kernels the loss is conclusive for
#changes(locality.worse), and on the test kernels alone for #changes(locality.worse-held-out). For
LLVM~22’s rules with exact dependences, it is conclusive over all kernels for #changes(llvm.worse).
#let gains = locality.better + llvm.better
#if gains == () [No change is a conclusive gain.] else [There is a gain from #changes(gains).]
An inconclusive row does not
show that a part is useless: where few choices change, the mean over all kernels can hardly move.
#let shapes = v.ablations.shapes
So we also ran #shapes.kernels training kernels on very tall, very wide and power-of-two arrays. There
the model's regret is #shapes.regret.full, and #shapes.worst at worst, and time is multiplied by
#listed(shapes.changes.map(((change, ratio)) => [#ratio #change])) († is inconclusive).

#figure(
  ruled(
    (
      [], across(3)[all kernels], across(2)[test kernels],
      [Variant], [Choices changed], [Regret], [Against the whole], [Regret], [Against the whole],
    ),
    (
      ([*locality*], ..locality.table.first().slice(1)), ..locality.table.slice(1),
      table.hline(stroke: 0.4pt),
      ([*LLVM 22, exact*], ..llvm.table.first().slice(1)), ..llvm.table.slice(1),
    ),
  ),
  caption: [Ablations. Ratios marked † are inconclusive. None is corrected for the number of
    comparisons.],
) <ablated>

= Threats to validity

*The kernels are ours.* They are small, affine, and written alongside the tool, and many were
written in a poor order on purpose. That inflates every gain over the source and over a cautious
compiler, and says nothing of how often real programs hold such nests. The test kernels are few, and
of the same families as the training kernels. Neither the locality model's constants nor the default
pipeline's rules were fitted to them, but both were developed on code much like them. One test kernel,
`transform_points`, was studied because the model lost on it. That led to counting only part of the shared
cache as the nest's, with the part chosen on the training kernels. Expect
smaller gains than in @speed on code that starts in a good order.

*One noisy machine.* The constants were fitted to the processor on which they are judged. The
fastest of several noisy times is biased low, so even a perfect model has a regret slightly above 1.
A single case's loss may be noise, although it exceeds that case's control.

*LLVM is modelled.* Regret is that of our models of the pass. They were checked against `opt` mostly
on nests with constant bounds, while the kernels have run-time bounds, for which LLVM adds guard
branches that the models do not imitate. The real clang, after its other passes, also interchanges a
few kernels that our model of it does not; the last row of @regret includes those. polyloop is told
the sizes, and neither LLVM nor Polly is. Polly ran with one set of flags, and tuning them might
favour it.

*The simulator is not the hardware.* It shares the model's assumptions of LRU replacement and
virtual addresses, and has no prefetcher. Near a cache's capacity, misses depend on where arrays
lie, and errors can be larger than any in @misses.

*Correctness is tested, not proved.* Dependences are checked against enumerated iterations, and
emitted code by running it before and after. The proofs of @convergence are about the algorithms,
and not their implementation.

= Conclusion

#given(float(exact.gain.mean) > float(regret.over-exact-all.mean))[On these kernels, exact legality
buys more than a better cost model does.] It cuts the time of LLVM~22’s choices by a factor of
#exact.gain.mean. The locality model gains a further #regret.over-exact-all.mean, and on the test
kernels #regret.over-exact.mean#by-sign(regret.over-exact, [], [, which is inconclusive], []). Exact
legality also exposes more cycles among LLVM's rules, which a
single cost avoids by construction. `make paper` rebuilds every number here from the stored results,
and `make measure` measures them afresh.

#set text(size: 9pt)
#bibliography("references.yaml", title: "References")
