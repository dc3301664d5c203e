// https://github.com/llvm/llvm-project/issues/210585
// The analysis fails on a product of symbols, and that is taken for no dependence.
// opt: mlir-opt-22
// passes: affine-loop-tile{tile-size=2}
// flags:
// needs: a product of arguments
func.func @f(%planes: memref<?x7x7xi32>, %a: index, %b: index) {
  affine.for %r = 1 to 7 {
    affine.for %c = 0 to 6 {
      %p = affine.apply affine_map<()[a, b] -> (a * b)>()[%a, %b]
      %above = affine.load %planes[%p, %r - 1, %c + 1] : memref<?x7x7xi32>
      %twice = arith.addi %above, %above : i32
      affine.store %twice, %planes[%p, %r, %c] : memref<?x7x7xi32>
    }
  }
  return
}
