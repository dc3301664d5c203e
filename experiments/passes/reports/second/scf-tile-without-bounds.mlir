// https://github.com/llvm/llvm-project/issues/203693
// Tiling twice without bounds on the tiles gives a wrong test of which points to run.
// opt: mlir-opt-22
// passes: scf-parallel-loop-tiling{parallel-loop-tile-sizes=1,4 no-min-max-bounds=true},canonicalize,scf-parallel-loop-tiling{parallel-loop-tile-sizes=1,4 no-min-max-bounds=true}
// flags:
// needs: a parallel loop
func.func @f(%grid: memref<3x6xi32>, %mark: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  scf.parallel (%r, %c) = (%c0, %c0) to (%c3, %c6) step (%c1, %c1) {
    memref.store %mark, %grid[%r, %c] : memref<3x6xi32>
  }
  return
}
