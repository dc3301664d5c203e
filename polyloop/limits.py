"""The stated size limits. Input past one is refused, or left alone with a remark."""

FILE_BYTES = 16 << 20
# libclang's parser and its source ranges recurse on these.
FILE_STATEMENT_DEPTH = 2000
FILE_BRACKET_DEPTH = 500
FILE_OPERATORS = 5000
NEST_DEPTH = 12
NEST_STATEMENTS = 200
# More assignments than this in a row become one statement, and a nest may have so many in all.
SEPARATE_STATEMENTS = 40
NEST_ASSIGNMENTS = 1000
EXPRESSION_DEPTH = 250
BLOCK_DEPTH = 100
CALL_DEPTH = 8
INLINED_NODES = 2000
RANKED_DEPTH = 7
# Of a nest that is deeper than that, where 7! orders would use up the budget.
REORDERED_DEPTH = 5
UNROLLED_STATEMENTS = 1024
# Of one function in LLVM IR. Giving each loop a preheader takes a pass over all the edges.
IR_INSTRUCTIONS = 10_000
IR_EDGES = 4000
IR_LOOPS_TIMES_EDGES = 200_000

# One nest's budget for one step, such as lifting it or running a pipeline on it.
SECONDS = 15.0
# The default search counts its own work, and ends long before it has taken as long as this many.
STEPS_IN_A_SEARCH = 4
# isl cannot be interrupted, so each stretch of calls to it is limited as well, to a few seconds.
ISL_OPERATIONS = 5_000_000

# Of a function that is proved, with its callees. A proof counts its cases and its steps, and the
# clock ends what isl cannot finish.
PROOF_BLOCKS = 5000
PROOF_CASES = 32
PROOF_STEPS = 100_000
PROOF_OPERATIONS = 15_000_000
PROOF_SECONDS = 30.0

# Python frames that the deepest accepted input needs, with room to spare.
RECURSION = 5000
