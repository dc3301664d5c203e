// https://github.com/llvm/llvm-project/issues/212028
// The fused nest has the shorter rows of the second, so the first loses a column.
// opt: mlir-opt-22
// passes: affine-loop-fusion
// flags:
// needs:
func.func @f(%flow: memref<5x5xi32>, %level: memref<5x5xi32>) {
  affine.for %step = 0 to 2 {
    affine.for %r = 1 to 5 {
      affine.for %c = 0 to 5 {
        %here = affine.load %level[%r, %c] : memref<5x5xi32>
        %above = affine.load %level[%r - 1, %c] : memref<5x5xi32>
        %old = affine.load %flow[%r, %c] : memref<5x5xi32>
        %slope = arith.subi %here, %above : i32
        %new = arith.addi %old, %slope : i32
        affine.store %new, %flow[%r, %c] : memref<5x5xi32>
      }
    }
    affine.for %r = 0 to 4 {
      affine.for %c = 0 to 4 {
        %old = affine.load %level[%r, %c] : memref<5x5xi32>
        %below = affine.load %flow[%r + 1, %c] : memref<5x5xi32>
        %new = arith.addi %old, %below : i32
        affine.store %new, %level[%r, %c] : memref<5x5xi32>
      }
    }
  }
  return
}
