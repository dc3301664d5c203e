// https://github.com/llvm/llvm-project/pull/196972
// A distance that is exactly -1 passes the test of legality.
// opt: mlir-opt-22
// passes: affine-loop-tile{tile-size=2}
// flags:
// needs:
func.func @f(%grid: memref<7x7xi16>) {
  affine.for %r = 0 to 6 {
    affine.for %c = 0 to 6 {
      %below = affine.load %grid[%r + 1, %c] : memref<7x7xi16>
      affine.store %below, %grid[%r, %c + 1] : memref<7x7xi16>
    }
  }
  return
}
