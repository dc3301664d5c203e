// No result is typed here: `v` holds them all, and `python -m paper` computes it.
#import "style.typ": *
#let v = json(bytes(sys.inputs.values))
#let (setup, regret, exact, misses, speed) = (v.setup, v.regret, v.exact, v.misses, v.speed)

#let (schedules, rival) = (v.schedules, regret.strongest)
#let (fresh, drawn) = (v.fresh, v.at("fresh-schedules"))
#let unsure(ratio) = by-sign(ratio, [], [, which is inconclusive], [])

#show: article.with[polyloop: exact dependences and cost models\ for loop transformations]

#pad(x: 0.8cm, y: 0.4em)[
  *Abstract.* A compiler that leaves a loop nest in a slow order may have failed to prove the better
  order legal, or failed to see that it is better. polyloop is a framework that separates the two:
  it models nests from C and LLVM IR as integer sets, checks every transformation against exact
  dependences, and takes cost models as plain Python functions. On #setup.test test kernels, most of them
  in a poor order on purpose, the orders that a model of LLVM~22’s interchange chooses take
  #regret.llvm.mean times as long as the best ones. Given exact legality and the size of a cache line,
  that falls to #exact.exact.mean. On #fresh.kernels _fresh_ functions in their natural order, written after the models
  were frozen, the figures are #fresh.llvm.mean and (on #fresh.answered of them) #fresh.exact.mean. An analytical locality model
  reaches #fresh.locality.mean there, but its lead over the strongest of the simple rules is #given(rival.sign == 0
  and fresh.rival.sign == 0)[inconclusive], #given(schedules.over-learned.sign == 0 and
  drawn.learned-over-locality.sign == 0)[as is a learned model's lead over it] on whole schedules. We prove that
  a search over all orders settles in one run if its cost depends only on the present schedule, give nests that LLVM 15, 16 and 22 swap back and forth when
  their pass is repeated, and repair a model of LLVM~22. On one machine, the better of two builds of polyloop's code
  runs #speed.mean times as fast as the best of gcc, clang and Polly on the fresh functions, which are our own. It is over a tenth slower
  than its source on #speed.slower, and at some small size on #speed.slower-small. On PolyBench, which was in view during
  development, it is #v.polybench.mean times as fast as the best of those and Pluto.
]

= Introduction

Loop interchange is among the simplest of loop transformations, and a production pass for it still
has three parts that can each go wrong. A dependence analysis says which swaps are allowed. A set of
heuristics says which are wanted. A driver applies them in some sequence. Inside a compiler the
parts are hard to study apart: a better heuristic shows no gain if the analysis refuses its swaps,
and heuristics that are each sensible can undo one another.

polyloop makes each part replaceable. Legality is one exact check. A heuristic is a function that
sees a loop order and returns a cost, or sees a pair of loops and returns a verdict. The ground
truth is the measured time of every legal order of a function's deepest nest that can be emitted. LLVM's interchange is rebuilt within this frame,
closely enough to be checked against the real pass, so that one part of it can be exchanged at a
time.

The techniques underneath are established ones (@related). What this paper adds is measurement, of
four questions:

+ How much of LLVM's loss comes from its analysis, and how much from its heuristics (@exact), and
  does a more detailed model win the rest back (@locality)?
+ Which heuristics settle when their pass is repeated (@convergence)?
+ How well do analytical and learned models rank whole schedules (@schedules)?
+ How fast is the code of a strategy that is built on these parts (@speed)?

@fresh repeats the first and the third on code that no model had seen.

= The model <model>

*Nests.* C and LLVM IR (only C is evaluated here) are read into one loop tree, which is lifted to a _nest_: a set of statements
over integer parameters such as array sizes. A statement $S$ has a domain $D_S$, the set of
iteration vectors for which it runs, and read and write relations from $D_S$ to array cells. A
schedule $theta$ maps each instance to a vector, and instances run in the lexicographic order $prec$
of those vectors. Sets and relations are those of the integer set library, isl~@isl. Nests are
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

*Exits.* A nest's instances are not defined until its exits are, so polyloop unifies exits as it lifts. It
takes each loop to run for ever, and cuts every set inside off at the first affine exit. The loop's
own test is just one of those, so `for`, `while` and rotated loops need no separate treatment, and
an affine `break` is no obstacle to interchange (@exit). An exit that depends on data becomes a
write to a selector, which all later instances read. The ordinary legality check then guards it, and
the emitted code leaves through one hub that branches on the selector. Such an exit usually forbids
reordering the loops that it leaves, and no experiment below measures this path.

#figure(
  grid(
    columns: 2, column-gutter: 2.5em, align: left + horizon,
    raw(v.listings.source, block: true), raw(v.listings.swapped, block: true),
  ),
  kind: image,
  caption: [A nest with an early exit, and polyloop's schedule and domain for it after
  interchange.],
) <exit>

*Costs and rules.* A _cost_ maps a loop order to a number, and its driver takes the cheapest legal
order around each innermost loop, if the gain passes a threshold, until nothing moves. A _rule_ answers swap, keep or undecided for two adjacent
loops. Rules form chains in which the first to decide wins, under LLVM's driver, which tries pairs
from the innermost outwards in a bounded number of rounds. Whatever a model says, the exact check
runs before code is emitted.

= Method <method>

*Kernels.* The #setup.kernels C kernels were written for this project: #setup.sorts.ordinary
ordinary nests, #setup.sorts.imperfect imperfect, #setup.sorts.triangular triangular, and
#setup.sorts.special special ones, with features such as very short loops or power-of-two strides.
Each has a small size that mostly stays in the second-level cache and a large size that does not.
The locality model's constants were tuned on #setup.train of them. The other #setup.test, every third name of each sort, are the
_test kernels_. Most kernels are in a poor order on purpose: in #setup.poor cases (defined next), the
source is slower than the fastest order by more than the noise.

*Ground truth.* All #setup.orders legal orders of the kernels' deepest nests were
generated, compared with their source on
generated inputs under the address and undefined-behaviour sanitizers, and timed at both sizes. The
compilers are gcc~#setup.versions.gcc and clang~#setup.versions.clang, as in
#raw(setup.commands.gcc), so that their own interchange is off. A _case_ is a kernel, a size and a
compiler. Its variants take turns in shuffled rounds, and each time is the #setup.samples. The
machine is one core of a shared host (#setup.cpu\; #setup.machine).

*Statistics.* A model's _regret_ is the time of the order that it chooses over that of the fastest
order. We give geometric means, over both compilers unless one is named, in square brackets
95% percentile bootstrap intervals that resample whole kernels, and in angle brackets the _range_ of
the mean as each kernel in turn is left out. As a control, the source's executable is timed twice in every
case. That case's _noise_ is the difference between the two: #setup.noise at the median and #setup.high-noise at the ninth decile. A
paired ratio is _inconclusive_ if its interval holds 1, or if it is no further from 1 than an end of the interval
of the control's two times, paired likewise. Both are judged before rounding.

*The rivals.* We rebuilt the interchange pass of LLVM 15, 16 and 22: its dependence matrix,
its legality rule, and its three heuristics, which judge by cache cost, by the order of subscripts,
and by whether a loop can be vectorized. On generated nests, the models leave the same orders as the
real `opt`, run after run, on #v.agreement.plain of #v.agreement.nests perfect nests, two to four deep, with constant
bounds and subscripts `counter + constant`, and on #v.agreement.varied of #v.agreement.varied-nests that add imperfect and triangular
loops, a run-time bound and coupled subscripts. LLVM's cache line size on x86-64 is 0 unless a flag
sets it, so we use both that and the machine's. _LLVM main_ follows the source of the development
branch (00b347c). It asks no cache cost, and its subscript rule counts only constant steps, which excludes
rows of run-time length. No binary has checked it. Our model of gcc's pass, which compares
sums of strides, agrees with `gcc -O3` on #v.agreement.gcc generated nests. Two classical costs get
exact dependences: the count of cache lines of McKinley, Carr and Tseng~@mckinley, without their
fusion, distribution and reversal, and the reuse metric of Wolf and Lam~@wolf, over the innermost loop
alone and without their reversal, skewing and tiling.

= Analysis or heuristics? <exact>

LLVM summarises each dependence as a row of directions, found subscript by subscript. A loop in none
of those subscripts, like `k` for `C` in `C[i][j] += A[i][k] * B[k][j]`, gets a special mark. LLVM
15 and 16 take that mark as harmless, which is unsound: our audit of their `opt` found such a swap that changes a result. LLVM 22 takes it as any direction, which is
sound but refuses to reorder matrix multiplication. LLVM also gives up where it cannot prove that a
subscript stays in its row, which is hard when bounds are known only at run time, as in our kernels.
And it refuses loops that are not tightly nested or have triangular bounds.

The model of LLVM 22 makes #exact.improved kernels faster than their source by more than the noise.
On the test kernels its regret is #regret.llvm.full, #given(regret.llvm == regret.source)[the same as]
leaving the source alone (@regret). The real compilers, with their own interchange turned on, reach
#regret.builtin.full. Under clang alone, the real pass has #regret.clang.first().mean and the model #regret.clang.last().mean.

To isolate the analysis, we keep LLVM 22’s rules, driver and a realistic line size, and exchange
only what decides legality: polyloop's check replaces LLVM's rule and its limits on a nest's shape,
and the heuristics read exact direction vectors. On the test kernels this changes #exact.changed
choices (one for each kernel and size), and divides time by #exact.gain.full, which #given(exact.gain.firm > 0)[stays conclusive
without any one kernel]. What remains is the heuristics' part, a regret of #exact.exact.full. The
first factor is #exact.excess.full times the second. #given(exact.excess.clear)[*On these kernels,
our model of LLVM~22 loses more to what it cannot prove or handle than to its heuristics.*] Over all kernels the
two factors are #exact.gain-all.full and #exact.exact-all.full.

The first factor covers both the dependence test and the limits on shape, which we did not separate,
and polyloop may test an assumption at run time where the pass does not.
Merely letting LLVM's own analysis assume that subscripts stay in their rows leaves a regret of
#exact.unchecked.full. With exact dependences in place, returning the line size to 0 multiplies time
by #exact.line-gain.full#unsure(exact.line-gain).

The answer depends on the poor starting orders. In the #regret.well-ordered.cases cases, from
#regret.well-ordered.kernels of all kernels, where the source is within the noise of the best, there
is nothing to win. There the rules with exact dependences multiply its time by
#regret.well-ordered.exact.full#unsure(regret.well-ordered.exact), and the locality model by
#regret.well-ordered.locality.full#unsure(regret.well-ordered.locality).

#figure(
  ruled(
    (
      [], across(2)[#setup.test test kernels], across(3)[their time over that of locality],
      across(1)[all #setup.kernels kernels],
      [Order chosen by], [Regret], [Worst], [Ratio], [Range], [Holds], [Regret],
    ),
    regret.table,
  ),
  caption: [Regret against measured time; 1 is the fastest legal order. "Exact" rows have exact
    legality, and the machine's line size where they use one. "Smallest stride" is a control that
    puts innermost the loop whose step moves the fewest bytes. The last row is the real compilers;
    the others are models, and none is allowed an illegal swap. † is inconclusive. "Holds" counts the
    leave-one-out samples in which the ratio is conclusive. Equal rows are merged.],
) <regret>

= The locality model <locality>

== Predicted misses

The model predicts misses from domains and accesses, without running the code. Call one iteration of
the outer $d$ loops a _window_, and let $L_d$ be the number of distinct lines that a reference
touches in a window, summed over all windows. $L_0$ counts its compulsory misses, and $L_d -
L_(d-1)$ the reuses that loop $d$ carries. Such a reuse hits if the lines that one iteration of that
loop puts in its cache set do not outnumber the ways. With $h_d$ the share of reuses for which that
holds, the misses are $ M = L_0 + sum_d (1 - h_d) (L_d - L_(d-1)). $ Windows are sampled by the
midpoint rule, which also applies to triangles, skews and tiles, though we checked misses for loop orders only. The sets that a stride reaches follow from
the three-gap theorem, which captures the conflicts of power-of-two rows. A footprint depends on
which loops are outside it and not on their order, so a nest of depth $n$ needs $2^n$ footprints for
its $n!$ orders.

We compare with a trace-driven simulator of set-associative LRU caches, on #misses.cases orders and
sizes of the test kernels (@misses). The median error in the first level is #misses.median. The
worst in any level is #misses.worst, on #raw(misses.worst-kernel).
#if misses.last-level-is-flat [The last level is no real test: its misses hardly depend on the order
at these sizes.]

#figure(
  placement: auto,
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
at misses. Scored by simulated first-level misses, its choices on the test kernels have a regret of #misses.regret.full,
and of #misses.worst-regret at worst.

Against measured time, its regret is #regret.locality.full on the test kernels (@regret) and
#regret.locality-train.full on the training kernels. We set it against
the strongest of #regret.rivals rival models and variants, picked with hindsight. On the test kernels
that is "#rival.name", whose orders take #rival.full times as long: #by-sign(
  rival,
  [the locality model is ahead],
  [*the test kernels do not show that the locality model is any better*],
  [*the locality model is behind*],
). Its lead over LLVM~22’s full chain with exact dependences, #regret.over-exact.bounded, is
#given(regret.over-exact.sign > 0 and regret.over-exact.firm == 0)[conclusive but fragile]: without
#raw(regret.over-exact.least.without) it is #regret.over-exact.least.bounded#unsure(regret.over-exact.least). Over all kernels the
strongest rival is "#regret.strongest-all.name", and the ratio #regret.strongest-all.full, but those
include the kernels that the model was tuned on. The locality model's worst case is #given(regret.safest == "locality")[the smallest] in @regret, though a
maximum over so few kernels is weak evidence.

*Where it loses.* In #regret.slower-than-source cases the model's order is slower than the source by
more than the noise, and the largest such factor is #regret.most-slowed. Its worst regret on any
kernel is #regret.worst.regret, on #raw(regret.worst.kernel). It makes one prediction for all compilers, though
they vectorize and unroll the same order differently. It is also the slower model to ask: the median
decision takes #v.latency.locality ms, against #v.latency.llvm ms for our model of LLVM's rules.

== Ablations <ablations>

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
the model's regret is #shapes.regret.full, and #shapes.worst at worst, and the loss is conclusive
only #listed(shapes.worse.map(((change, ratio)) => [#change (#ratio.full)])).

#figure(
  placement: auto,
  ruled(
    (
      [], across(3)[all kernels], across(2)[test kernels],
      [Change], [Choices changed], [Ratio], [Range], [Ratio], [Range],
    ),
    (
      ([*locality*], [], [], [], [], []), ..locality.table,
      table.hline(stroke: 0.4pt),
      ([*LLVM 22, exact*], [], [], [], [], []), ..llvm.table,
    ),
  ),
  caption: [Ablations: time after a change over time before. † is inconclusive. "instorder" is the
    subscript-order rule, and `name=value` sets an option. #given(locality.idle == ())[Only LLVM~22] has changes that alter no choice: #changes(llvm.idle).],
) <ablated>

= Which heuristics settle? <convergence>

A pass that is run again should leave its own result alone. If it does not, the final code depends
on how often it ran. If it returns to an order that it left, its own decisions contradict each
other. @family gives the answer for each model: a proof, or nests that cycle.

#figure(
  placement: auto,
  ruled(
    ([Model], [Always settles], [Nests that cycle], [Most runs to settle]),
    v.family.table,
    labels: 2,
  ),
  caption: [The models on all #v.family.nests nests `A[c] = A[c + d] + B[s]` of a small family, two or three deep,
    from all #v.family.starts legal starting orders. `c` is the counters, `d` a vector of −1, 0 and 1,
    and `s` a sequence of counters or a sum. The models of compilers use their own dependence tests. Two counts are for line sizes 0 / 64.
    The counts are exhaustive, so they have no interval.],
) <family>

== Two conditions that suffice

*Theorem 1.* _If a cost depends only on a loop's statements and their present schedule, then a second
run of the driver for costs (@model), on the nest that the first returned, changes nothing._

_Proof._ Let $Phi$ be the sum of the costs of a nest's outermost loops. By assumption, $Phi$ does
not depend on the order that the nest came from. The driver moves only if $Phi$ falls, and there are
finitely many schedules, so it stops. It stops only when it has tried every order of the loops
around each innermost loop of the final nest, and found no legal one that gains a fixed share of
that body's cost. A legal schedule orders the pairs in $Delta$ as the source did, so the same orders are legal in a
second run. It tries them with the same costs and thresholds, and so
finds no move. #h(1fr) $square$

The theorem is about interchange alone, and about nests in memory: in emitted code, a guard keeps
the original beside the new nest. It does not say that all starting orders end alike, since
an order within the threshold of the best stays as it is. To test the implementation, we ran the
locality model from all #v.settling.starts legal starting orders of #v.settling.nests generated
nests. The first run moves #v.settling.moving of those starts, and #count(v.settling.unsettled) of
the nests needed a second. We also took #v.settling.read-back starts through emitted
C and back between the runs, and #count(v.settling.moved-again) moved again.

*Theorem 2.* _Let a rule swap any two adjacent loops in at most one of their two orders, which is
the same wherever the other loops are. Then all runs together make at most $n(n-1) slash 2$ swaps in
a nest of depth $n$._

_Proof._ Count the pairs of loops, adjacent or not, that stand in the order that the rule would swap.
A swap of neighbours changes the order of no other pair, so it lowers the count by one.
#h(1fr) $square$

The preferences need not be transitive. Our model of gcc's rule is of this kind: the larger sum of strides moves
out.

== Cycles in LLVM

A chain of rules need meet neither condition, and LLVM's can cycle. *The cycles appear only when the pass
is repeated.* One run has a bounded number of rounds and always ends, so no compilation hangs. But
the next run undoes its swap, and the one after that makes it again.

A search that generates nests and shrinks the first one to cycle succeeded in #v.cycles.found
attempts, over the three versions, two line sizes and different seeds, in #v.cycles.seconds s each.
The real `opt` confirms #v.cycles.confirmed cycles, and @cycles shows one for each version.
Nor does it take a search to meet them: of #v.agreement.nests perfect generated nests, at the default
line size, the real pass never settles on #v.agreement.endless.at("15") in LLVM~15,
#v.agreement.endless.at("16") in LLVM~16 and #v.agreement.endless.at("22") in LLVM~22. In the family of @family, few cycles are left once a line size is given.

#figure(
  grid(
    columns: 3, column-gutter: 1.6em, row-gutter: 0.7em, align: left,
    ..v.cycles.nests.keys().map(version => strong[LLVM #version]),
    ..v.cycles.nests.values().map(nest => raw(nest, block: true)),
  ),
  kind: image,
  caption: [Nests that the real `opt` interchanges on every run at its default line size, as the search shrank them.],
) <cycles>

In LLVM 15 the vectorization rule may swap against the cache cost, which then swaps back. From
LLVM~16 on the first rule to decide wins, but the subscript-order rule never says no: where cache
costs tie, it lets the vectorization rule make a swap that it then takes back.
#given(v.settling.exact.sum() > v.settling.own.sum())[A better analysis makes this worse], as it
allows more swaps. Of #v.settling.studied kernels and generated nests, one of them added because it
cycles, the three models, at the default line size, cycle from some starting order on #listed(v.settling.own) respectively, and
with exact dependences on #listed(v.settling.exact). The locality model cycles on
#count(v.settling.locality).

== Making LLVM settle

We found three causes of cycles in LLVM 22, and our repaired variant makes one edit for
each. With any one edit undone, some nest cycles again. The subscript-order rule becomes _two-sided_: it compares both orders, and can say no. The
cache cost gives a subscript such as `i + j` to whichever loop is now inside; with _fixed owners_,
it belongs to the loop being costed. The cache cost also merges references that are near along
the loop now inside; with _fixed groups_, distance alone merges none.

We sketch why no cycle is left. After the edits a loop's cache cost does not depend on the
order, and whether it can be vectorized reads only its own column of directions, which a legal swap keeps. Count the pairs of loops with the cheaper one outside, the subscripts whose
loop is outside that of the subscript before them, less those where it is inside, and the pairs in which only the outer loop can be vectorized. At the default threshold, each rule
is undecided only where a swap keeps its count, and swaps only to lower it. So the triple falls lexicographically,
which we also checked for every run on the family of @family. Of #v.repairs.nests generated nests, LLVM~22’s model cycles on
#v.repairs.before at the default line size. The variant cycles on #count(v.repairs.endless), and
alters #v.repairs.altered decisions. We did not time its choices.

Our model of LLVM's main branch cycles even on `A[i][j] = A[i][j-1] + 1`. It has no cache rule, and both its other rules
read only the two loops at hand, so the first edit alone brings it under Theorem~2. All edits were made to the models, and not to LLVM
itself.

= Ranking whole schedules <schedules>

Loop orders are a small space. We also drew #schedules.drawn schedules of each kernel, by random
moves that group, skew, reorder, pack, tile, jam and unroll. A draw asks no model, but favours orders
with few strided accesses, and one that polyloop refuses to emit is replaced. Of them,
#schedules.timed were verified and timed at both sizes, with gcc alone and on another processor
(#schedules.cpu). In the other #schedules.untimed, gcc's vector code read past an array. Each time is the #schedules.samples, and the control differs by #schedules.noise at
the median. Regret is now against the best schedule drawn, and not the best that exists.

The learned models are gradient-boosted trees (LightGBM), which predict differences in log time
within a case from a schedule's features, with or without the terms
of the locality model as further inputs. Unlike that model's constants, they were fitted on this processor, which favours them. They were trained on the training kernels, and chosen by
cross-validation over whole kernels, where the trees with terms have a regret of
#schedules.validated.first() and the locality model #schedules.validated.last().

#figure(
  ruled(
    (
      [], [], across(2)[first choice], across(2)[its time over the first row's], [],
      [Model], [Correlation], [Regret], [Worst], [Ratio], [Range], [Best of five],
    ),
    schedules.table,
  ),
  caption: [Sampled schedules of the test kernels. The correlation is the median over cases of
    Spearman's, between cost and time. "Best of five" is the regret if a model's first five choices are
    timed. † is inconclusive.],
) <ranked>

On the test kernels (@ranked), the regret of the trees with terms is #schedules.learned.full, and
that of the locality model #schedules.locality.full. The paired ratio is
#schedules.over-learned.full, so #by-sign(
  schedules.over-learned,
  [the trees are ahead],
  [*the test kernels do not show that learning beats the analytical model*],
  [the analytical model is ahead],
). The smallest-stride control takes #schedules.stride-over-locality.full times as long as the
locality model, which #given(schedules.stride-over-locality.firm > 0)[stays conclusive without any
one kernel]. Timing five candidates brings the regrets down to #schedules.learned-five.full for the
trees, and #schedules.locality-five.full for the locality model.

= The frozen models on fresh code <fresh>

With all models fixed (at commit 81724f4, after changes to the locality model's prices for vector code), we wrote #fresh.kernels more functions, in the order in which a programmer would
state them: stencils, pipelines, tables of dynamic programs, neural-network layers, pairwise sums and
sweeps, equally many of each. Each was timed at one size on a third processor (#fresh.cpu), and no function was
dropped. Of the rivals we ran only those in @afresh, and LLVM~22 with a line size. We timed #fresh.orders orders of their deepest nests, each by the #fresh.samples, and the
control differs by #fresh.noise at the median. polyloop refused to emit #fresh.refused more, of
#fresh.refusing functions, as their private copies would be too large; a model that chose such an order has no
result there, which leaves "LLVM 22, exact" and McKinley, Carr and Tseng with #fresh.answered functions. Of #drawn.drawn draws of a schedule for each function, #drawn.timed in all could be emitted and timed, with gcc.

#figure(
  placement: bottom,
  ruled(
    (
      [], across(3)[regret], across(3)[time over that of locality],
      [Chosen by], [Mean], [Range], [Worst], [Ratio], [Range], [Holds],
    ),
    (
      ([*Loop orders*], [], [], [], [], [], []), ..fresh.table,
      table.hline(stroke: 0.4pt),
      ([*Sampled schedules*], [], [], [], [], [], []), ..drawn.table,
    ),
  ),
  caption: [The fresh functions, read like @regret. † is inconclusive.],
) <afresh>

There is less to win here: the source is over a tenth slower than the best order in #fresh.poor cases.
Our model of LLVM~22 has a regret of #fresh.llvm.full (@afresh). Exact legality, with a line size, divides its time by #fresh.gain.full, which is
#given(fresh.gain.sign > 0 and fresh.gain.firm == 0)[conclusive but fragile], and leaves #fresh.exact.full to the heuristics. The first factor is
#fresh.excess.full times the second, so #given(not fresh.excess.clear)[*the finding of @exact does not carry
over: on these functions we cannot say which part loses more.*]

Of the models run, the locality model has the lowest regret on orders, but its lead over the strongest rival
of @locality is #given(fresh.rival.sign == 0)[inconclusive] again. #given(fresh.stride.sign == 0 and drawn.stride.sign == 0)[*Here
even its lead over the smallest-stride control is inconclusive*, on orders and on schedules.] Its order is over a tenth slower than the source in #fresh.slowed cases, by a factor of up to
#fresh.most-slowed. On schedules, the trees with terms have the lowest regret, and their lead over the locality model is
#given(drawn.learned-over-locality.sign == 0)[inconclusive] too. The worst cases show that no model's first choice can be trusted unmeasured.

= Run time <speed>

The default strategy goes beyond interchange. It splits index sets, fuses neighbouring nests and tiles
across time steps, and for each costly statement it tries orders, packing, jamming, tiles and vector
types. The locality model scores the candidates, nothing is run, and no size is given. A guard keeps
the original for short loops.

The strategy was frozen with the models, and run on the functions of @fresh, on a processor of the kind
in @method. (The table of one earlier run, on another kind, was lost.) All versions of a function
take turns in one process on one core, under `-O3 -march=native -ffp-contract=off`, with each compiler's default passes and sizes
that are stored with the functions. Each counts with its best of six times, so that a neighbour's load counts least, and there is no control. polyloop's must give the source's bits. The better of its builds by gcc and clang runs #speed.full
times as fast as the best of gcc, clang and Polly on each function, with a median of #speed.median
(@speedups). Over its source under the same compiler, it gains #speed.gcc.full with gcc and
#speed.clang.full with clang. By family, the gain over the best peer is
#listed(speed.families.pairs().map(((family, gain)) => [#gain (#family)])).

We did not isolate the cost model's share of this gain. This is the third set that we held out. The first two became training functions once we had studied their
failures. With the strategies of their time, they gave #listed(v.earlier.map(one => [#one.bounded on #one.kernels functions])).

#figure(
  plot(speed.figure),
  caption: [Speed-up of each fresh function, on a logarithmic axis: over the best of gcc, clang and Polly, and over its
    source under the same compiler.],
) <speedups>

On the #v.polybench.kernels kernels of PolyBench~@polybench, which were in view during development, the
ratio is #v.polybench.full, with a median of #v.polybench.median. There the peers also include Pluto (dc46216), and Polly with the flags that
bring out its path for matrix products. polyloop is told the sizes, fused multiply-adds are allowed, and the processor is that of @schedules.

*Where it loses.* By more than a tenth, and with its share of the best peer's speed in brackets,
polyloop's code is slower #lost(speed) of the fresh functions, and in PolyBench
#lost(v.polybench). Under at least one compiler, it loses more than a tenth to the source on #speed.slower fresh functions. At sizes from 4 to 128,
it does so somewhere on #speed.slower-small, and the least share of a source's speed is #speed.small. On a large
matrix product polyloop reaches #v.blas.share of the speed of OpenBLAS 0.3.21, on one thread
each.

polyloop is also too slow to run inside a compiler. The strategy takes #speed.seconds s for a fresh function. On a matrix product of side #v.latency.sizes,
the command for dependences takes #v.latency.deps s, and the one that optimises #v.latency.opt s.
Ranking all orders takes #v.latency.ranking ms at depth #v.latency.depth, and
#v.latency.deepest-ranking s at depth #v.latency.deepest.

= Related work <related>

*Polyhedral tools.* Pluto~@pluto tiles and parallelises marked regions of C automatically, and
Polly~@polly models and transforms loops within LLVM's pipeline. Tadashi~@tadashi is nearest to
polyloop: it lets Python apply transformations to polyhedral schedules and check their legality, to
make data for machine learning. Exo~@exo has programmers schedule kernels in a language of its own, by
checked rewrites. polyloop's emphasis is on comparing heuristics, those of production compilers among
them, under one legality check and one ground truth.

*Dependence tests.* Petersen and Padua~@petersen found that Banerjee's test detects practically as
much parallelism in numerical programs as the more exact Omega test. @exact does not contradict that:
it measures interchange, on kernels made to need it, and exchanges limits on shape along with the test.

*Cost models.* Wolf and Lam~@wolf and McKinley, Carr and Tseng~@mckinley guide loop transformations by
estimates of reuse, and LLVM's cache cost~@cachecost descends from the latter authors' work.
Haystack~@haystack counts the misses of fully associative caches symbolically; our model samples, and
takes sets into account. Halide~@halide and Tiramisu~@tiramisu search for schedules under learned
costs. We ran none of these three.

*Termination.* Menendez and Nagarakatte~@menendez find peephole optimisations of LLVM that undo one
another, and generate programs on which compilation never ends. The cycles of @convergence are alike
in kind, but lie between the heuristics of one pass, and show only when it is repeated.

= Threats to validity

*The kernels are ours.* They are small, affine, and written alongside the tool, and most were
written in a poor order on purpose. That inflates every gain over the source and over a cautious
compiler, and says nothing of how often real programs hold such nests. Their run-time sizes also
defeat most of LLVM's dependence test. The test kernels are few, and of the same families as the
training kernels. The fresh functions too were written by the tool's makers, who knew what it can read, in the families that the
strategy was developed on. A bootstrap over so few tends to give intervals that are too narrow, and no
comparison is corrected for their number.

*The test kernels are not untouched.* No constant was fitted to them, but `transform_points` was
studied because the locality model lost on it. That led to counting only part of the shared cache as
the nest's, with the part chosen on the training kernels. The default pipeline's rules were developed
on PolyBench, so that suite is no fair test of them either.

*The tool has moved on.* The locality model's prices for vector code changed between the studies of
@locality and @schedules and those of @fresh, and the trees were trained on its earlier terms.
Losses on the fresh functions were studied after the measurement, and led to changes that the figures for those functions do not reflect.

*Noisy machines of one make.* The locality model's constants were fitted on the processor of @method, and the trees on that of
@schedules. gcc is some years older than clang. The
fastest of several noisy times is biased low, so even a perfect model has a regret slightly above 1.
A single case's loss may be noise, although it exceeds that case's control.

*The rivals are modelled.* Regret is that of our models of the passes. The formulas of the two
classical costs were checked against secondary accounts and other implementations, but not against the
full papers, so those rows may not do their authors
justice. The LLVM models were checked against `opt` mostly
on nests with constant bounds, while the kernels have run-time bounds, for which LLVM adds guard
branches that the models do not imitate. The real clang, after its other passes, also interchanges a
few kernels that our model of it does not; the last row of @regret includes those. For regret, polyloop is told
the sizes, and LLVM is not. Neither Polly nor Pluto had its tile sizes tuned. Pluto, and Polly's flags
for matrix products, ran on PolyBench only.

*The simulator is not the hardware.* It shares the model's assumptions of LRU replacement and
virtual addresses, and has no prefetcher. Near a cache's capacity, misses depend on where arrays
lie, and errors can be larger than any in @misses.

*Correctness is tested, not proved.* Dependences are checked against enumerated iterations, and
emitted code by running it before and after. The proofs of @convergence are about the algorithms,
and not their implementation.

= Conclusion

#given(exact.excess.clear)[On kernels made to need interchange, our model of LLVM~22 gains more from exact legality, fewer limits on shape and
run-time guards together than it could from a better cost model.] #given(not fresh.excess.clear)[On functions in their natural order, we could not tell the two parts apart.]
#given(rival.sign == 0 and fresh.rival.sign == 0 and schedules.over-learned.sign == 0 and
drawn.learned-over-locality.sign == 0)[Neither set shows that our locality model beats the
best simple rules, or that a learned model beats it on whole schedules.] The default strategy, with its full range of
transformations, yields code that is #speed.mean times as fast as the best peer's on the fresh functions and #v.polybench.mean times on PolyBench, though
not faster on every one. Exact legality also exposes
more cycles among LLVM's rules, which a search under a cost of the present schedule avoids. `make paper` rebuilds every number here from the stored results,
and `make measure` measures the checked-out version afresh, on all but PolyBench and the held-out speed-ups, which only a frozen version can give.

#set text(size: 8pt)
#set par(spacing: 0.7em)
#bibliography("references.yaml", title: "References")
