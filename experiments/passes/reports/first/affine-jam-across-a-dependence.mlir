// https://github.com/llvm/llvm-project/pull/196554
// The pass tests no dependence.
// opt: mlir-opt-22
// passes: affine-loop-unroll-jam{unroll-jam-factor=2}
// flags:
// needs:
func.func @f(%grid: memref<7x9xi64>) {
  affine.for %r = 0 to 6 {
    affine.for %c = 1 to 9 {
      %old = affine.load %grid[%r, %c] : memref<7x9xi64>
      %new = arith.addi %old, %old : i64
      affine.store %new, %grid[%r + 1, %c - 1] : memref<7x9xi64>
    }
  }
  return
}
